#include "profile/call_tree.h"

#define NO_PLACE UINT32_MAX
/* A row's stacks lie far apart in memory, so each is fetched this many turns before its own. */
#define LOOKAHEAD 16

/* How far the descent has come along one stack. */
struct stack_cursor {
	struct weight weight;
	uint32_t next, left; /* In the named stacks' sites. */
	uint32_t place;      /* The one last stepped on, or NO_PLACE past the end. */
};

/* What goes from the node being split to one place. All zero between splits. */
struct place_tally {
	struct weight weight;
	uint32_t cursor_count;
	uint32_t next_cursor; /* Plus one; 0 if the place is pruned. */
};

struct pending_node {
	uint32_t node;
	uint32_t first_cursor, cursor_count;
};

/* Where a group's row collects its stacks, while its context is gone through. */
struct collector {
	uint32_t *next;
	uint32_t last_stack; /* Plus one. */
};

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	vector_free(&tree->places_met);
	vector_free(&tree->pending);
	free(tree->tallies);
	free(tree->collectors);
	arena_free(&tree->arena);
}

static bool has_tree(const struct call_tree *tree, const struct row *row)
{
	return (double)row->children_period >= tree->options.least_period;
}

static int compare_contexts(const void *a, const void *b)
{
	return COMPARE((*(const struct row *const *)a)->context,
	               (*(const struct row *const *)b)->context);
}

static inline void collect(struct collector *collector, uint32_t stack)
{
	if (collector->next && collector->last_stack != stack + 1) {
		collector->last_stack = stack + 1;
		*collector->next++ = stack;
	}
}

static void collect_context(const struct row_table *table, uint32_t context,
                            struct collector *collectors)
{
	const struct named_stacks *named = table->named;

	for (uint32_t at = table->context_starts[context]; at < table->context_starts[context + 1];
	     at++) {
		uint32_t index = table->stacks_by_context[at];
		const struct named_stack *stack = &named->stacks.items[index];
		const uint32_t *sites = &named->sites.items[stack->first];

		row_table_prefetch(table, at);
		collect(&collectors[table->site_groups[stack->own_site]], index);
		for (uint32_t i = 0; table->has_children && i < stack->depth; i++)
			collect(&collectors[table->site_groups[sites[i]]], index);
	}
}

static void collect_stacks(struct call_tree *tree, const struct row **rows, size_t count)
{
	const uint32_t *groups = tree->table->site_groups;
	struct collector *collectors = tree->collectors;

	qsort(rows, count, sizeof(*rows), compare_contexts);
	for (size_t first = 0, end = 0; first < count;) {
		for (; end < count && rows[end]->context == rows[first]->context; end++)
			collectors[groups[rows[end]->site]].next =
				tree->row_stacks[rows[end] - tree->rows.first];
		collect_context(tree->table, rows[first]->context, collectors);
		for (; first < end; first++)
			collectors[groups[rows[first]->site]].next = NULL;
	}
}

struct pmukit_error *call_tree_prepare(struct call_tree *tree, const struct row_table *table,
                                       struct row_span rows,
                                       const struct call_tree_options *options)
{
	AUTO_VECTOR VECTOR(const struct row *) wanted = { 0 };
	struct arena *arena = &tree->arena;
	size_t most_stacks = 0;

	arena_free(arena);
	tree->table = table;
	tree->options = *options;
	tree->rows = rows;
	TRY_ALLOC(tree->row_stacks = ARENA_NEW(arena, uint32_t *, rows.end - rows.first));
	for (const struct row *row = rows.first; row < rows.end; row++) {
		if (!has_tree(tree, row))
			continue;
		TRY_ALLOC(tree->row_stacks[row - rows.first] =
		                  ARENA_NEW(arena, uint32_t, row->stack_count));
		TRY(vector_push(&wanted, row));
		most_stacks = MAX(most_stacks, row->stack_count);
	}
	if (!wanted.count)
		return NULL;
	TRY_ALLOC(tree->cursors = ARENA_NEW(arena, struct stack_cursor, most_stacks));
	TRY_ALLOC(tree->spare_cursors = ARENA_NEW(arena, struct stack_cursor, most_stacks));
	if (!tree->tallies) {
		TRY_ALLOC(tree->tallies = calloc(table->named->places.places.count,
		                                 sizeof(*tree->tallies)));
		TRY_ALLOC(tree->collectors =
		                  calloc(table->group_count + 1, sizeof(*tree->collectors)));
	}
	collect_stacks(tree, wanted.items, wanted.count);
	return NULL;
}

static uint32_t step_of(const struct call_tree *tree)
{
	return tree->options.from_callers ? (uint32_t)-1 : 1;
}

static struct stack_cursor start_cursor(const struct call_tree *tree, const struct row *row,
                                        const struct named_stack *stack)
{
	const uint32_t *groups = tree->table->site_groups, *sites = tree->table->named->sites.items;
	struct stack_cursor cursor = {
		.weight = { stack->samples, stack->period },
		.next = stack->first + (tree->options.from_callers ? stack->depth - 1 : 0),
		.left = stack->depth,
	};

	if (groups[stack->own_site] != groups[row->site])
		for (; groups[sites[cursor.next]] != groups[row->site]; cursor.left--)
			cursor.next += step_of(tree);
	return cursor;
}

/* Moves each cursor on by a frame, and tallies where they land. */
static struct pmukit_error *advance(struct call_tree *tree, const struct pending_node *pending)
{
	const struct named_stacks *named = tree->table->named;
	struct stack_cursor *cursor = &tree->cursors[pending->first_cursor];
	const uint32_t *site_places = tree->options.site_places;
	uint32_t step = step_of(tree);

	tree->places_met.count = 0;
	for (uint32_t i = pending->cursor_count; i; i--, cursor++) {
		if (i > LOOKAHEAD && cursor[LOOKAHEAD].left)
			__builtin_prefetch(&named->sites.items[cursor[LOOKAHEAD].next]);
		if (!cursor->left) {
			cursor->place = NO_PLACE;
			weight_add(&tree->nodes.items[pending->node].ending, cursor->weight.samples,
			           cursor->weight.period);
			continue;
		}

		uint32_t site = named->sites.items[cursor->next];

		cursor->place =
			site_places ? site_places[site] : named->places.sites.items[site].place;
		cursor->next += step;
		cursor->left--;

		struct place_tally *tally = &tree->tallies[cursor->place];

		if (!tally->cursor_count++)
			TRY(vector_push(&tree->places_met, cursor->place));
		weight_add(&tally->weight, cursor->weight.samples, cursor->weight.period);
	}
	return NULL;
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct call_node *a = left, *b = right;
	const struct place *places = context;

	return COMPARE(b->total.period, a->total.period)
	               ?: place_compare(&places[a->place], &places[b->place]);
}

static struct pmukit_error *add_children(struct call_tree *tree, uint32_t parent)
{
	struct call_node *node = &tree->nodes.items[parent];
	double least =
		MAX(tree->options.least_period,
	            (double)(node->total.period - node->ending.period) * tree->options.least_share);
	size_t first = tree->nodes.count;

	vector_for_each(place, &tree->places_met)
		if ((double)tree->tallies[*place].weight.period >= least)
			TRY(vector_push(&tree->nodes,
			                (struct call_node){ .total = tree->tallies[*place].weight,
			                                    .place = *place,
			                                    .parent = parent }));
	node = &tree->nodes.items[parent];
	node->first_child = first;
	node->child_count = tree->nodes.count - first;
	qsort_r(&tree->nodes.items[first], node->child_count, sizeof(*node), compare_nodes,
	        tree->table->named->places.places.items);
	return NULL;
}

/* Gives each child a run of its parent's cursors, in their order, and drops the others. */
static struct pmukit_error *share_cursors(struct call_tree *tree,
                                          const struct pending_node *pending)
{
	const struct call_node *node = &tree->nodes.items[pending->node];
	struct stack_cursor *cursors = &tree->cursors[pending->first_cursor];
	uint32_t kept = 0;

	for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
	     child++) {
		struct place_tally *tally = &tree->tallies[tree->nodes.items[child].place];

		TRY(vector_push(&tree->pending,
		                (struct pending_node){ child, pending->first_cursor + kept,
		                                       tally->cursor_count }));
		tally->next_cursor = kept + 1;
		kept += tally->cursor_count;
	}
	if (!kept || (node->child_count == 1 && kept == pending->cursor_count))
		return NULL;
	for (uint32_t i = 0; i < pending->cursor_count; i++)
		if (cursors[i].place != NO_PLACE && tree->tallies[cursors[i].place].next_cursor)
			tree->spare_cursors[tree->tallies[cursors[i].place].next_cursor++ - 1] =
				cursors[i];
	memcpy(cursors, tree->spare_cursors, kept * sizeof(*cursors));
	return NULL;
}

static void start_cursors(struct call_tree *tree, const struct row *row, const uint32_t *indexes)
{
	const struct named_stacks *named = tree->table->named;
	const struct named_stack *stacks = named->stacks.items;

	for (uint32_t i = 0; i < row->stack_count; i++) {
		const struct named_stack *stack = &stacks[indexes[i]];

		if (i + 2 * LOOKAHEAD < row->stack_count) {
			const struct named_stack *soon = &stacks[indexes[i + LOOKAHEAD]];

			__builtin_prefetch(&stacks[indexes[i + 2 * LOOKAHEAD]].first);
			__builtin_prefetch(&named->sites.items[soon->first]);
			__builtin_prefetch(&named->sites.items[soon->first + soon->depth - 1]);
		}
		tree->cursors[i] = start_cursor(tree, row, stack);
		weight_add(&tree->nodes.items->total, stack->samples, stack->period);
	}
}

struct pmukit_error *call_tree_grow(struct call_tree *tree, const struct row *row)
{
	const uint32_t *stacks = tree->row_stacks[row - tree->rows.first];

	tree->nodes.count = 0;
	TRY(vector_push(&tree->nodes, (struct call_node){ .place = NO_PLACE }));
	if (!stacks)
		return NULL;
	start_cursors(tree, row, stacks);
	TRY(vector_push(&tree->pending, (struct pending_node){ 0, 0, row->stack_count }));
	while (tree->pending.count) {
		struct pending_node pending = tree->pending.items[--tree->pending.count];

		TRY(advance(tree, &pending));
		TRY(add_children(tree, pending.node));
		TRY(share_cursors(tree, &pending));
		vector_for_each(place, &tree->places_met)
			tree->tallies[*place] = (struct place_tally){ 0 };
	}
	return NULL;
}

const struct call_node *call_node_sequel(const struct call_tree *tree, const struct call_node *node)
{
	const struct call_node *child = &tree->nodes.items[node->first_child];

	return node->child_count == 1 && child->total.samples == node->total.samples ? child : NULL;
}
