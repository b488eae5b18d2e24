#include "profile/rows.h"

#include "base/bisect.h"
#include "base/huge_pages.h"

/* A group's latest row, and the latest stack that was added to that, plus one. */
struct group_state {
	uint32_t row, stack;
};

void row_table_free(struct row_table *table)
{
	vector_free(&table->rows);
	intern_table_free(&table->contexts);
	arena_free(&table->arena);
}

static bool is_of_frame(const struct row_table *table, size_t column)
{
	return sort_key_facts[table->order.keys[column]].scope == SCOPE_FRAME;
}

/* The key whose value decides those of all the order's keys of a frame, or KEY_COUNT. */
static enum sort_key deciding_key(const struct sort_order *order)
{
	if (sort_order_has(order, KEY_SRCLINE) || sort_order_has(order, KEY_SRCFILE))
		return KEY_COUNT;
	return sort_order_has(order, KEY_SYMBOL) ? KEY_SYMBOL
	       : sort_order_has(order, KEY_DSO)  ? KEY_DSO
	                                         : KEY_COUNT;
}

static struct pmukit_error *group_sites(struct row_table *table)
{
	const struct place_table *places = &table->named->places;
	const struct sort_order *order = &table->order;
	enum sort_key decider = deciding_key(order);
	AUTO(intern_table_free) struct intern_table groups = { 0 };
	uint32_t *group = ARENA_NEW(&table->arena, uint32_t, places->sites.count);

	TRY_ALLOC(table->site_groups = group);
	if (decider != KEY_COUNT) {
		vector_for_each(site, &places->sites)
			*group++ = key_value_of_site(decider, site);
		table->group_count = key_value_count(decider, places);
		return NULL;
	}
	vector_for_each(site, &places->sites) {
		uint32_t values[KEY_COUNT];
		size_t count = 0;

		for (size_t i = 0; i < order->count; i++)
			if (is_of_frame(table, i))
				values[count++] = key_value_of_site(order->keys[i], site);
		if (count)
			TRY(intern_add(&groups, values, count * sizeof(*values), group++));
	}
	table->group_count = groups.keys.count;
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
	struct group_state *state = &states[table->site_groups[site]];

	if (state->stack == position + 1)
		return NULL;
	if (state->stack <= table->context_starts[context]) {
		state->row = table->rows.count;
		TRY(vector_push(
			&table->rows,
			(struct row){ .context = context, .site = site, .event = stack->event }));
	}
	state->stack = position + 1;
	table->rows.items[state->row].children_period += stack->period;
	table->rows.items[state->row].stack_count++;
	return NULL;
}

static struct pmukit_error *add_context(struct row_table *table, struct group_state *states,
                                        uint32_t context, uint32_t *stack_rows)
{
	const struct named_stacks *named = table->named;

	for (uint32_t at = table->context_starts[context]; at < table->context_starts[context + 1];
	     at++) {
		const struct named_stack *stack =
			&named->stacks.items[table->stacks_by_context[at]];

		row_table_prefetch(table, at);
		TRY(add_to_row(table, states, context, at, stack->own_site));

		uint32_t own = states[table->site_groups[stack->own_site]].row;

		weight_add(&table->rows.items[own].self, stack->samples, stack->period);
		if (stack_rows)
			stack_rows[table->stacks_by_context[at]] = own;
		for (uint32_t i = 0; table->has_children && i < stack->depth; i++)
			TRY(add_to_row(table, states, context, at,
			               named->sites.items[stack->first + i]));
	}
	return NULL;
}

struct pmukit_error *row_table_group(struct row_table *table, const struct named_stacks *named,
                                     const struct sort_order *order, bool children,
                                     uint32_t *stack_rows)
{
	table->named = named;
	table->order = *order;
	table->has_children = children;
	TRY(group_sites(table));
	TRY(order_stacks(table));

	AUTO_FREE struct group_state *states = calloc(table->group_count + 1, sizeof(*states));

	TRY_ALLOC(states);
	prefer_huge_pages(states);
	TRY(vector_reserve(&table->rows, table->group_count + table->group_count / 4));
	for (uint32_t context = 0; context < table->contexts.keys.count; context++)
		TRY(add_context(table, states, context, stack_rows));
	return NULL;
}

struct pmukit_error *row_table_build(struct row_table *table, const struct named_stacks *named,
                                     const struct sort_order *order, bool children)
{
	return row_table_group(table, named, order, children, NULL) ?: row_table_sort(table);
}

struct row_span row_table_span(const struct row_table *table, uint32_t event)
{
	return (struct row_span){
		table->rows.items + vector_partition(row, &table->rows, row->event < event),
		table->rows.items + vector_partition(row, &table->rows, row->event <= event)
	};
}
