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
	uint32_t context;
	uint32_t site; /* One of its group's. */
	uint32_t event;
};

struct row_span {
	const struct row *first, *end;
};

/* Rows with less of their event's period are left out. */
struct row_limit {
	double percent;
	bool is_relative; /* To what the filters keep. */
};

/* Zero it, and perhaps set the first two members. */
struct row_table {
	struct row_limit limit;
	bool ranks_slices; /* Slices of time go by weight too, as programs expect. */
	const struct named_stacks *named;
	struct sort_order order;
	bool has_children; /* If not, a stack is only in the row of its own site. */
	/* By event; by time, if that is the first key; then the heaviest first; then by name. */
	VECTOR(struct row) rows;

	struct intern_table contexts; /* Values, at their keys' places in the order. */
	bool has_only_contexts;       /* Then they hold the values of every key. */
	uint32_t *site_groups;
	size_t group_count;
	uint32_t *stacks_by_context, *context_starts;
	struct arena arena;
};

MUST_CHECK struct pmukit_error *row_table_build(struct row_table *table,
                                                const struct named_stacks *named,
                                                const struct sort_order *order, bool children);
/* The first half of that. With `stack_rows`, it also says which row each stack was sampled in. */
MUST_CHECK struct pmukit_error *row_table_group(struct row_table *table,
                                                const struct named_stacks *named,
                                                const struct sort_order *order, bool children,
                                                uint32_t *stack_rows);
/*
 * Fills `indexes` with the rows' order, and leaves them where they are. `costs`, one for each row,
 * count before the rows' weights, and may be NULL.
 */
MUST_CHECK struct pmukit_error *row_table_find_order(const struct row_table *table,
                                                     const double *costs, uint32_t *indexes);
/* The second half: applies the limit, and puts the rows in that order. */
MUST_CHECK struct pmukit_error *row_table_sort(struct row_table *table);
void row_table_free(struct row_table *table);

struct row_span row_table_span(const struct row_table *table, uint32_t event);

/* The value of the order's key number `column`. */
static inline uint64_t row_value(const struct row_table *table, const struct row *row,
                                 size_t column)
{
	enum sort_key key = table->order.keys[column];

	if (sort_key_facts[key].scope == SCOPE_FRAME && !table->has_only_contexts)
		return key_value_of_site(key, &table->named->places.sites.items[row->site]);
	return ((const uint64_t *)table->contexts.keys.items[row->context].bytes)[column];
}

/* A context's stacks lie far apart. Call it at each position of `stacks_by_context` in turn. */
static inline void row_table_prefetch(const struct row_table *table, size_t position)
{
	const struct named_stacks *named = table->named;
	const uint32_t *soon = &table->stacks_by_context[position];

	if (position + 16 >= named->stacks.count)
		return;
	__builtin_prefetch(&named->stacks.items[soon[16]].first);
	__builtin_prefetch(&named->sites.items[named->stacks.items[soon[8]].first]);
}
