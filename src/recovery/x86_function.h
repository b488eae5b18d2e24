/* A function's instructions, decoded forwards from its start, and the ways into each. */
#pragma once

#include "recovery/x86_decode.h"
#include "recovery/x86_image.h"

struct x86_step {
	uint32_t offset;
	uint32_t previous; /* The step that leads here, if there is one way in. */
	uint32_t jumper;   /* The last step that jumps here, plus one; 0 if none does. */
	uint32_t predecessors;
	bool has_unseen_predecessor; /* From a caller, a callee or a jump table. */
	bool may_follow_access;
};

/* Zero it. */
struct x86_function {
	uint64_t start, size;
	const uint8_t *bytes;
	VECTOR(struct x86_step) steps;
	size_t table_entries; /* How many were read. */
	const char *why_unusable;
};

MUST_CHECK struct pmukit_error *x86_function_decode(struct x86_function *function,
                                                    const struct x86_image *image, uint64_t start,
                                                    uint64_t size);
void x86_function_free(struct x86_function *function);

/* NULL unless an instruction starts there. */
struct x86_step *x86_function_find(const struct x86_function *function, uint64_t address);
struct x86_instruction x86_function_instruction(const struct x86_function *function,
                                                const struct x86_step *step);
/* NULL unless only one instruction can have run just before. */
const struct x86_step *x86_function_previous(const struct x86_function *function,
                                             const struct x86_step *step);
