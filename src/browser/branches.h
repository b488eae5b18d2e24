/* Callers or callees, one level at a time, as they are opened. */
#pragma once

#include "profile/named_stacks.h"

/* The stacks that reach a place by one path. */
struct branch {
	uint32_t place, site;
	uint64_t period;
	uint32_t first, count; /* In `steps`. */
};

struct branch_vector VECTOR_OF(struct branch);

/* A frame of a stack, counted from the innermost. It may be one beyond either end. */
struct stack_step {
	uint32_t stack;
	int32_t position;
};

/* Set `named` and zero the rest. */
struct branches {
	const struct named_stacks *named;
	VECTOR(struct stack_step) steps;
	uint32_t *child_of_place; /* Plus one; all 0 between calls. */
};

void branches_free(struct branches *branches);

/* Adds to the latest root, which must start zeroed and be the only one that is being filled. */
MUST_CHECK struct pmukit_error *branch_add_step(struct branches *branches, struct branch *root,
                                                uint32_t stack, int32_t position);
/* Fills `children` with those of at least that period, the heaviest first. */
MUST_CHECK struct pmukit_error *branch_open(struct branches *branches, struct branch branch,
                                            bool to_callers, uint64_t least_period,
                                            struct branch_vector *children);
