#include "report/flame.h"

#include <stdlib.h>
#include <string.h>

/* A twentieth of a pixel, in a graph 1,000 wide. */
#define FINEST_DIVISION 20000
#define MOST_NODES 100000
#define NONE UINT32_MAX

struct node {
	uint64_t period, self;
	const struct page_frame *frame;
	uint32_t depth;
	uint32_t first_stack; /* Of a list. */
};

struct node_vector VECTOR_OF(struct node);

struct flame_stack {
	uint64_t period;
	uint32_t first, depth; /* In `paths`, from the innermost frame. */
	uint32_t next;
};

struct flame {
	const struct page_stacks *page;
	bool inverted;
	uint64_t period, least_period;

	VECTOR(struct flame_stack) stacks;
	VECTOR(uint32_t) paths;
	uint32_t *children; /* By frame: its place in `pending`, while a node is being split. */
	uint32_t *numbers;  /* By frame: its place among those written. */
	struct node_vector nodes, pending;
};

static void flame_free(struct flame *flame)
{
	vector_free(&flame->stacks);
	vector_free(&flame->paths);
	vector_free(&flame->nodes);
	vector_free(&flame->pending);
	free(flame->children);
	free(flame->numbers);
}

static uint32_t *new_ids(size_t count)
{
	uint32_t *ids = calloc(count + 1, sizeof(*ids));

	return ids ? memset(ids, 0xff, count * sizeof(*ids)) : NULL;
}

/* One for each call that samples were taken in. */
static struct pmukit_error *list_stacks(struct flame *flame, const struct page_nodes *calls)
{
	AUTO_FREE uint32_t *stack_of_call = new_ids(calls->count);

	TRY_ALLOC(stack_of_call);
	vector_for_each(end, calls) {
		if (!is_stack_end(end))
			continue;

		uint32_t *index = &stack_of_call[end->parent];

		if (*index == NONE) {
			*index = flame->stacks.count;
			TRY(vector_push(&flame->stacks,
			                (struct flame_stack){ .first = flame->paths.count,
			                                      .depth = end->depth - 1 }));
			for (uint32_t at = end->parent; at; at = calls->items[at].parent)
				TRY(vector_push(&flame->paths,
				                frame_of_call(flame->page, &calls->items[at])));
		}
		flame->stacks.items[*index].period += end->period;
	}
	return NULL;
}

/* NONE beyond the stack's end. */
static uint32_t frame_at(const struct flame *flame, const struct flame_stack *stack, uint32_t level)
{
	if (level >= stack->depth)
		return NONE;
	return flame->paths
	        .items[stack->first + (flame->inverted ? level : stack->depth - 1 - level)];
}

static int compare_backwards(const void *first, const void *second)
{
	const struct page_frame *a = ((const struct node *)first)->frame;
	const struct page_frame *b = ((const struct node *)second)->frame;

	return strcmp(b->name, a->name) ?: strcmp(b->binary, a->binary) ?: strcmp(b->kind, a->kind);
}

/* Deals the node's stacks out to its children, and queues those that are wide enough. */
static struct pmukit_error *split(struct flame *flame, struct node *node)
{
	struct node_vector *pending = &flame->pending;
	const struct page_frame *frames = flame->page->frames.items;
	size_t start = pending->count, kept = start;

	for (uint32_t index = node->first_stack, next; index != NONE; index = next) {
		struct flame_stack *stack = &flame->stacks.items[index];
		uint32_t frame = frame_at(flame, stack, node->depth);

		next = stack->next;
		if (frame == NONE) {
			node->self += stack->period;
			continue;
		}
		if (flame->children[frame] == NONE) {
			flame->children[frame] = pending->count;
			TRY(vector_push(pending, (struct node){ .frame = &frames[frame],
			                                        .depth = node->depth + 1,
			                                        .first_stack = NONE }));
		}

		struct node *child = &pending->items[flame->children[frame]];

		child->period += stack->period;
		stack->next = child->first_stack;
		child->first_stack = index;
	}
	for (size_t i = start; i < pending->count; i++) {
		flame->children[pending->items[i].frame - frames] = NONE;
		if (pending->items[i].period >= flame->least_period)
			pending->items[kept++] = pending->items[i];
	}
	pending->count = kept;
	if (kept > start)
		qsort(pending->items + start, kept - start, sizeof(struct node), compare_backwards);
	return NULL;
}

/* Leaves nodes pending if there are too many. The root is not kept. */
static struct pmukit_error *grow_tree(struct flame *flame)
{
	struct node root = { .first_stack = NONE };

	flame->nodes.count = flame->pending.count = 0;
	for (uint32_t i = 0; i < flame->stacks.count; i++) {
		flame->stacks.items[i].next = root.first_stack;
		root.first_stack = i;
	}
	TRY(split(flame, &root));
	while (flame->pending.count && flame->nodes.count < MOST_NODES) {
		struct node node = flame->pending.items[--flame->pending.count];

		TRY(split(flame, &node));
		TRY(vector_push(&flame->nodes, node));
	}
	return NULL;
}

static struct pmukit_error *put_tree(struct json_writer *json, struct flame *flame, bool inverted)
{
	const struct page_frame *frames = flame->page->frames.items;
	uint64_t period = flame->period;
	uint32_t *numbers = flame->numbers, used = 0;

	flame->inverted = inverted;
	flame->least_period = MAX(period / FINEST_DIVISION, 1);
	TRY(grow_tree(flame));
	while (flame->pending.count && flame->least_period <= period / 4) {
		flame->least_period *= 4;
		TRY(grow_tree(flame));
	}

	json_begin_object(json, inverted ? "inverted" : "callers");
	json_put_uint(json, "least_period", flame->least_period);
	json_begin_array(json, "frames");
	vector_for_each(node, &flame->nodes) {
		if (numbers[node->frame - frames] != NONE)
			continue;
		numbers[node->frame - frames] = used++;
		page_put_frame(json, node->frame);
	}
	json_end_array(json);
	json_begin_array(json, "nodes");
	vector_for_each(node, &flame->nodes) {
		json_put_uint(json, NULL, node->depth);
		json_put_uint(json, NULL, numbers[node->frame - frames]);
		json_put_uint(json, NULL, node->period);
		json_put_uint(json, NULL, node->self);
	}
	json_end_array(json);
	json_end_object(json);
	vector_for_each(node, &flame->nodes)
		numbers[node->frame - frames] = NONE;
	return NULL;
}

struct pmukit_error *flame_put(struct json_writer *json, const struct page_stacks *stacks,
                               const struct page_nodes *calls)
{
	AUTO(flame_free) struct flame flame = { .page = stacks, .period = calls->items[0].period };

	TRY_ALLOC(flame.children = new_ids(stacks->frames.count));
	TRY_ALLOC(flame.numbers = new_ids(stacks->frames.count));
	TRY(list_stacks(&flame, calls));
	TRY(put_tree(json, &flame, false));
	return put_tree(json, &flame, true);
}
