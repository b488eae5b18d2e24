/* Which function of one side is which of the other. */
#pragma once

#include "profile/difference.h"
#include "run/costs.h"

struct function_pair {
	const char *name, *binary;
	struct cost costs[2];
};

/* Zero-initialise it. It points into both sides' costs. */
struct function_pairing {
	const struct costs *sides[2];
	VECTOR(struct function_pair) pairs;
	VECTOR(uint32_t) pair_of[2]; /* By function. */
	struct intern_table names;   /* An id is an index in `pairs`. */
};

/*
 * By name. Functions with no symbol go by their addresses, as in "gzip+0x4290", unless those have
 * moved: a binary's are then all one.
 */
MUST_CHECK struct pmukit_error *function_pairing_find(struct function_pairing *pairing,
                                                      const struct costs *before,
                                                      const struct costs *after);
void function_pairing_free(struct function_pairing *pairing);
