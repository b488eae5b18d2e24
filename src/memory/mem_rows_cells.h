/* What counting hands to the step that finishes the rows. */
#pragma once

#include "memory/mem_rows.h"

/* Accesses that no key of a view tells apart. They are named once, when the first arrives. */
struct mem_cell {
	uint32_t row;
	uint64_t period;
	const struct mem_value *traits[TRAIT_COUNT]; /* Equal values are one pointer. */
};

/* Sets the rows' traits and latency, and sorts them. */
MUST_CHECK struct pmukit_error *mem_view_finish(struct mem_view *view, bool by_wait);
