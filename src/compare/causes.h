/* The functions that account for the change between two simulated sides. */
#pragma once

#include "compare/sides.h"

struct cause {
	const struct compare_side *side;
	const char *function, *place;
	double baseline, candidate;
	double share; /* The change, as a fraction of the baseline's whole count. */
};

struct causes VECTOR_OF(struct cause);

/* Appends the largest changes, first those in the direction of the whole. */
MUST_CHECK struct pmukit_error *causes_find(const struct compare_side *baseline,
                                            const struct compare_side *side, struct causes *causes);
