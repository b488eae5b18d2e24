/* The rows of many recordings, added by name. Nothing here points into a recording. */
#pragma once

#include "profile/rows.h"

/* Of a row's children_period, over the recordings that have the row. */
struct spread {
	uint64_t least, most;
	uint32_t most_recording; /* The first of them with that much. */
	uint32_t recordings;
};

/* Zero it. It fills stacks and a table of the caller's; those get events and places, no stacks. */
struct merge {
	uint32_t recordings;
	VECTOR(struct spread) spreads;               /* By a row's context. */
	VECTOR(uint32_t) event_recordings;           /* How many recorded each event. */
	struct intern_table event_names, event_keys; /* A key is a name and its turn. */
};

struct row_balance {
	uint64_t least, most;
	double mean;
	double imbalance; /* most / mean - 1 */
	uint32_t most_recording;
};

MUST_CHECK struct pmukit_error *merge_add(struct merge *merge, struct named_stacks *named,
                                          struct row_table *table, const struct row_table *part);
void merge_free(struct merge *merge);

/* A recording that lacks the row counts as 0. */
struct row_balance merge_balance(const struct merge *merge, const struct row *row);
