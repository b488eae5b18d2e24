/* The text of an address. Each is formatted once, however many samples and processes reach it. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "profile/analysis.h"

struct address_style {
	uint32_t fields;
	uint8_t cpumode;
	enum __attribute__((packed)) {
		ADDRESS_OF_SAMPLE, /* The rest of a sample's line, after the address itself. */
		ADDRESS_OF_FRAME,  /* Whole lines of a stack. */
		ADDRESS_OF_BRANCH, /* One end of a branch, after the address itself. */
	} form;
	bool is_return; /* It is named after the call before it. */
	bool with_inlined;
};

/* Set `analysis`, and zero the rest. */
struct address_texts {
	struct analysis *analysis;
	struct recent_place *recent;
	struct intern_table keys;
	VECTOR(struct interned) texts; /* By key. */
	struct arena arena;
};

void address_texts_free(struct address_texts *texts);

MUST_CHECK struct pmukit_error *script_add_address(struct text *out, struct address_texts *texts,
                                                   const struct task_view *task, uint64_t address,
                                                   struct address_style style);

/* For an address that a sample's own mode says nothing of, such as a branch's end. */
uint8_t cpumode_of_address(const struct task_view *task, uint64_t address);
