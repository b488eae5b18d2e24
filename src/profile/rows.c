#include "profile/rows.h"

/* A group's latest row, and the latest stack that was added to that, plus one. */
struct group_state {
	uint32_t row, stack;
};

void row_table_free(struct row_table *table)
{
	vector_free(&table->rows);
	intern_table_free(&table->contexts);
	intern_table_free(&table->groups);
	arena_free(&table->arena);
}

static bool is_of_frame(const struct row_table *table, size_t column)
{
	return sort_key_facts[table->order.keys[column]].scope == SCOPE_FRAME;
}

uint64_t row_value(const struct row_table *table, const struct row *row, size_t column)
{
	const void *values = is_of_frame(table, column)
	                             ? table->groups.keys.items[row->group].bytes
	                             : table->contexts.keys.items[row->context].bytes;

	return ((const uint64_t *)values)[column];
}

static struct pmukit_error *group_sites(struct row_table *table)
{
	const struct place_table *places = &table->named->places;
	const struct sort_order *order = &table->order;
	uint64_t values[KEY_COUNT] = { 0 };

	TRY_ALLOC(table->site_groups = ARENA_NEW(&table->arena, uint32_t, places->sites.count));
	for (size_t site = 0; site < places->sites.count; site++) {
		for (size_t i = 0; i < order->count; i++)
			if (is_of_frame(table, i))
				values[i] = key_value_of_site(order->keys[i],
				                              &places->sites.items[site]);
		TRY(intern_add(&table->groups, values, order->count * sizeof(*values),
		               &table->site_groups[site]));
	}
	return NULL;
}

static struct pmukit_error *find_context(struct row_table *table, const struct named_stack *stack,
                                         uint32_t *context)
{
	const struct sort_order *order = &table->order;
	uint64_t values[KEY_COUNT + 1];

	for (size_t i = 0; i < order->count; i++)
		values[i] = is_of_frame(table, i)
		                    ? 0
		                    : key_value_of_stack(order->keys[i], table->named, stack);
	values[order->count] = stack->event;
	return intern_add(&table->contexts, values, (order->count + 1) * sizeof(*values), context);
}

/* With one context's stacks together, a frame finds its row by an array and not by hashing. */
static struct pmukit_error *order_stacks(struct row_table *table)
{
	size_t count = table->named->stacks.count;
	AUTO_FREE uint32_t *contexts = calloc(count + 1, sizeof(*contexts));
	uint32_t *starts;

	TRY_ALLOC(contexts);
	for (size_t i = 0; i < count; i++)
		TRY(find_context(table, &table->named->stacks.items[i], &contexts[i]));
	TRY_ALLOC(table->stacks_by_context = ARENA_NEW(&table->arena, uint32_t, count));
	TRY_ALLOC(starts = ARENA_NEW(&table->arena, uint32_t, table->contexts.keys.count + 1));
	for (size_t i = 0; i < count; i++)
		starts[contexts[i]]++;
	for (size_t i = 0; i < table->contexts.keys.count; i++)
		starts[i + 1] += starts[i];
	for (size_t i = count; i--;)
		table->stacks_by_context[--starts[contexts[i]]] = i;
	table->context_starts = starts;
	return NULL;
}

static inline struct pmukit_error *add_to_row(struct row_table *table, struct group_state *states,
                                              uint32_t context, uint32_t position, uint32_t site)
{
	const struct named_stack *stack =
		&table->named->stacks.items[table->stacks_by_context[position]];
	uint32_t group = table->site_groups[site];
	struct group_state *state = &states[group];

	if (state->stack == position + 1)
		return NULL;
	if (state->stack <= table->context_starts[context]) {
		state->row = table->rows.count;
		TRY(vector_push(
			&table->rows,
			(struct row){ .context = context, .group = group, .event = stack->event }));
	}
	state->stack = position + 1;
	table->rows.items[state->row].children_period += stack->period;
	table->rows.items[state->row].stack_count++;
	return NULL;
}

static struct pmukit_error *add_context(struct row_table *table, struct group_state *states,
                                        uint32_t context)
{
	const struct named_stacks *named = table->named;

	for (uint32_t at = table->context_starts[context]; at < table->context_starts[context + 1];
	     at++) {
		const struct named_stack *stack =
			&named->stacks.items[table->stacks_by_context[at]];

		TRY(add_to_row(table, states, context, at, stack->own_site));
		weight_add(&table->rows.items[states[table->site_groups[stack->own_site]].row].self,
		           stack->samples, stack->period);
		for (uint32_t i = 0; table->has_children && i < stack->depth; i++)
			TRY(add_to_row(table, states, context, at,
			               named->sites.items[stack->first + i]));
	}
	return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row_table *table = context;
	const struct row *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(b->children_period, a->children_period);

	/* Of two with the same children, the caller has less of its own, and comes first. */
	order = order ?: COMPARE(a->self.period, b->self.period);
	for (size_t i = 0; !order && i < table->order.count; i++)
		order = key_value_compare(table->order.keys[i], &table->named->places,
		                          row_value(table, a, i), row_value(table, b, i));
	return order;
}

struct pmukit_error *row_table_build(struct row_table *table, const struct named_stacks *named,
                                     const struct sort_order *order, bool children)
{
	table->named = named;
	table->order = *order;
	table->has_children = children;
	TRY(group_sites(table));
	TRY(order_stacks(table));

	AUTO_FREE struct group_state *states =
		calloc(table->groups.keys.count + 1, sizeof(*states));

	TRY_ALLOC(states);
	for (uint32_t context = 0; context < table->contexts.keys.count; context++)
		TRY(add_context(table, states, context));
	return row_table_sort(table);
}

struct pmukit_error *row_table_sort(struct row_table *table)
{
	TRY(vector_reserve(&table->rows, 1));
	qsort_r(table->rows.items, table->rows.count, sizeof(struct row), compare_rows, table);
	return NULL;
}

struct row_span row_table_span(const struct row_table *table, uint32_t event, double least_period)
{
	const struct row *first = table->rows.items, *last = first + table->rows.count;

	for (const struct row *end = last; first < end;) {
		const struct row *middle = first + (end - first) / 2;

		if (middle->event < event)
			first = middle + 1;
		else
			end = middle;
	}

	struct row_span span = { first, first };

	while (span.end < last && span.end->event == event &&
	       (double)span.end->children_period >= least_period)
		span.end++;
	return span;
}
