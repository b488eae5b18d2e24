/*
 * Stacks grouped by sort keys. A row is a pair: a context, which is an event with the values of the
 * keys that a whole stack shares, and a group, which is the values of the keys of one frame.
 */
#pragma once

#include "profile/sort_keys.h"

struct row {
	struct weight self;
	uint64_t children_period; /* Of the stacks that it is anywhere in, each counted once. */
	uint32_t stack_count;     /* The number of those. */
	uint32_t context, group;
	uint32_t event;
};

struct row_span {
	const struct row *first, *end;
};

/* Zero it. */
struct row_table {
	const struct named_stacks *named;
	struct sort_order order;
	bool has_children;       /* If not, a stack is only in the row of its own site. */
	VECTOR(struct row) rows; /* By event; then the heaviest first; then by name. */

	struct intern_table contexts, groups; /* Values, at their keys' places in the order. */
	uint32_t *site_groups;
	uint32_t *stacks_by_context, *context_starts;
	struct arena arena;
};

MUST_CHECK struct pmukit_error *row_table_build(struct row_table *table,
                                                const struct named_stacks *named,
                                                const struct sort_order *order, bool children);
/* For a table that was filled in another way. */
MUST_CHECK struct pmukit_error *row_table_sort(struct row_table *table);
void row_table_free(struct row_table *table);

/* An event's rows whose children_period is at least `least_period`. */
struct row_span row_table_span(const struct row_table *table, uint32_t event, double least_period);
/* The value of the order's key number `column`. */
uint64_t row_value(const struct row_table *table, const struct row *row, size_t column);
