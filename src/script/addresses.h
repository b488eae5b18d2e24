/* What is at an address, and its text, which is made once however many samples reach it. */
#pragma once

#include "base/text.h"
#include "profile/analysis.h"
#include "script/fields.h"

/*
 * A style is some of these and of SCRIPT_NAME_FIELDS. With neither of the first two, the text is
 * the rest of a sample's line, after the address itself.
 */
enum address_style {
	ADDRESS_OF_FRAME = 1 << 8,   /* Whole lines of a stack. */
	ADDRESS_OF_BRANCH = 1 << 9,  /* One end of a branch, after the address itself. */
	ADDRESS_IS_RETURN = 1 << 10, /* It is named after the call before it. */
	ADDRESS_WITH_INLINED = 1 << 11,
};

struct named_address {
	uint64_t shown; /* In a file, the offset. */
	const struct binary *binary;
	uint64_t binary_address;
	bool has_symbol;
	uint64_t symbol_offset;
	/* Any inlined calls, from the innermost, and last the symbol. Names and files may be NULL.
	 */
	const struct source_frame *functions;
	size_t function_count;
};

#define SPAN_BITS 8

/* Part of an address space with one mapping. */
struct mapped_span {
	uint64_t space_id, start, size;
	uint64_t bias; /* From an address to the one that is shown. */
	struct mapping mapping;
};

/* An address whose text has yet to be put in its place. */
struct awaited_text {
	uint64_t address, shown, time;
	struct mapping mapping;
	size_t place;
	uint32_t style, tag, position;
};

/* What holds for a whole run, and so is no part of a style. */
enum address_manner {
	MANNER_LIKE_PERF =
		1 << 16, /* As 6.12: a frame has its address, not its offset in the file. */
	MANNER_BINARY_OFFSETS = 1 << 17,
	MANNER_WHOLE_PATHS = 1 << 18,
};

/* Set the first two members, and zero the rest. */
struct address_texts {
	struct analysis *analysis;
	uint32_t manner;
	struct source_frame_vector functions;
	struct mapped_span spans[1 << SPAN_BITS]; /* Met lately. */
	VECTOR(struct awaited_text) awaited;
	struct text_slot *slots;
	uint8_t slot_bits;
	size_t count;
	struct text unmapped; /* What follows such an address, in the latest style. */
	uint32_t unmapped_style;
	struct text pool; /* Each text follows its length. */
};

void address_texts_free(struct address_texts *texts);

/* The result is valid until `texts` is next used. */
MUST_CHECK struct pmukit_error *script_name_address(struct address_texts *texts,
                                                    const struct task_view *task, uint8_t cpumode,
                                                    uint64_t address, uint32_t style,
                                                    struct named_address *named);
/*
 * The text may be left out until address_texts_insert(). Looking up a batch of addresses lets their
 * cache misses overlap, which take most of the time when a large program was sampled.
 */
MUST_CHECK struct pmukit_error *script_add_address(struct text *out, struct address_texts *texts,
                                                   const struct task_view *task, uint8_t cpumode,
                                                   uint64_t address, uint32_t style);

MUST_CHECK struct pmukit_error *address_texts_insert(struct address_texts *texts, struct text *out);
/* Cuts the text, and with it what was to be inserted after `length`. */
void address_texts_truncate(struct address_texts *texts, struct text *out, size_t length);

/* For an address that a sample's own mode says nothing of, such as a branch's end. */
uint8_t cpumode_of_address(const struct task_view *task, uint64_t address);
