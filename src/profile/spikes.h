/*
 * The stretches of a recording that differ most from the rest. A row has grown in a slice of time
 * if it is well above its median slice, by more than it usually varies and than sampling explains.
 */
#pragma once

#include "profile/sort_keys.h"

struct grown_row {
	const struct named_stack *example; /* Any with the row's values of the keys. */
	uint64_t period, usual;            /* In the spike, and in as many median slices. */
};

struct spike {
	uint32_t event;
	uint64_t from, until; /* The end is not included. */
	uint64_t period;      /* Of all its rows. */
	uint64_t growth;
	struct grown_row rows[5]; /* The largest growth first. */
	size_t row_count;
};

struct spikes VECTOR_OF(struct spike);

/* With fewer slices, nothing is usual. */
#define FEWEST_SLICES 8

/* For stacks in slices of `step`. The keys must not include the time. The largest come first. */
MUST_CHECK struct pmukit_error *spikes_find(const struct named_stacks *named,
                                            const struct sort_order *order, uint64_t step,
                                            struct spikes *spikes);
