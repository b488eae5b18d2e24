/* Which source line of one side is which of the other, although an edit renumbers them. */
#pragma once

#include "compare/pairing.h"

struct line_pair {
	const struct line_cost *sides[2]; /* One is NULL for a line that only the other has. */
};

struct line_pairs VECTOR_OF(struct line_pair);

/*
 * Appends the lines of one pair of functions. They keep their order, and pair up so that their
 * counts change least. It adds none if a side has the function but no lines of it.
 */
MUST_CHECK struct pmukit_error *line_pairs_find(const struct function_pairing *pairing,
                                                uint32_t pair, struct line_pairs *pairs);
