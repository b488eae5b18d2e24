#include "report/flame.h"

#include "base/text.h"
#include "profile/sort_keys.h"
#include <stdlib.h>
#include <string.h>

/* A twentieth of a pixel, in a graph 1,000 wide. */
#define FINEST_DIVISION 20000
#define MOST_NODES 100000
#define NONE UINT32_MAX

struct node {
	uint64_t period, self;
	const struct interned *label;
	uint32_t depth;
	uint32_t first_stack; /* Of a list through `next_stack`. */
};

struct node_vector VECTOR_OF(struct node);

struct flame {
	const struct named_stacks *named;
	const struct event_total *event;
	bool inverted;
	uint64_t least_period;

	struct intern_table labels; /* Name, binary and kind, with a NUL between them. */
	uint32_t *site_labels, *comm_labels, *wait_labels, *next_stack;
	uint32_t *children; /* By label: its place in `pending`, while a node is being split. */
	uint32_t
		*numbers; /* By label: its place among the frames, while a tree is being written. */
	struct node_vector nodes, pending;
	struct arena arena;
};

void flame_free(struct flame *flame)
{
	intern_table_free(&flame->labels);
	vector_free(&flame->nodes);
	vector_free(&flame->pending);
	arena_free(&flame->arena);
	free(flame);
}

static struct pmukit_error *add_label(struct flame *flame, const char *name, const char *binary,
                                      const char *kind, uint32_t *id)
{
	AUTO_TEXT struct text key = { 0 };

	text_printf(&key, "%s%c%s%c%s", name, 0, binary, 0, kind);
	TRY(text_check(&key));
	return intern_add(&flame->labels, key.data, key.length, id);
}

static uint32_t *new_ids(struct flame *flame, size_t count)
{
	uint32_t *ids = ARENA_NEW(&flame->arena, uint32_t, count);

	return ids ? memset(ids, 0xff, count * sizeof(*ids)) : NULL;
}

/* A binary's addresses that have no symbol are one frame. */
static struct pmukit_error *label_frames(struct flame *flame)
{
	const struct place_table *table = &flame->named->places;
	uint32_t *place_labels, *binary_labels;

	TRY_ALLOC(place_labels = new_ids(flame, table->places.count));
	TRY_ALLOC(binary_labels = new_ids(flame, table->names.keys.count));
	TRY_ALLOC(flame->site_labels = new_ids(flame, table->sites.count));
	TRY_ALLOC(flame->comm_labels = new_ids(flame, table->names.keys.count));
	TRY_ALLOC(flame->next_stack = new_ids(flame, flame->named->stacks.count));
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct place *place = &table->places.items[table->sites.items[i].place];
		uint32_t *known = place->raw_name || place->mode != '.'
		                          ? &place_labels[table->sites.items[i].place]
		                          : &binary_labels[table->sites.items[i].dso];
		const char *kind = place->mode == 'k'  ? "kernel"
		                   : place->is_inlined ? "inlined"
		                                       : "user";

		if (*known == NONE)
			TRY(add_label(flame, place_name(place) ?: "[unknown]", place->dso, kind,
			              known));
		flame->site_labels[i] = *known;
	}
	vector_for_each(stack, &flame->named->stacks)
		if (flame->comm_labels[stack->comm] == NONE)
			TRY(add_label(flame, name_of_id(table, stack->comm), "", "command",
			              &flame->comm_labels[stack->comm]));
	TRY_ALLOC(flame->wait_labels = new_ids(flame, flame->named->waits.count));
	vector_for_each(wait, &flame->named->waits) {
		char name[KEY_TEXT_SIZE];

		snprintf(name, sizeof(name), "[%s]", name_of_id(table, wait->state));
		if (wait->is_off_cpu)
			TRY(add_label(flame, name, "", "kernel",
			              &flame->wait_labels[wait - flame->named->waits.items]));
	}
	TRY_ALLOC(flame->children = new_ids(flame, flame->labels.keys.count));
	TRY_ALLOC(flame->numbers = new_ids(flame, flame->labels.keys.count));
	return NULL;
}

/* NONE beyond the stack's end. The command counts as its outermost frame, and a wait's state as its
 * innermost. */
static uint32_t label_at(const struct flame *flame, const struct named_stack *stack, uint32_t level)
{
	bool has_state = off_cpu_state(flame->named, stack);

	if (level > stack->depth + has_state)
		return NONE;

	uint32_t from_leaf = flame->inverted ? level : stack->depth + has_state - level;

	if (has_state && !from_leaf--)
		return flame->wait_labels[stack->wait];
	return from_leaf == stack->depth
	               ? flame->comm_labels[stack->comm]
	               : flame->site_labels[flame->named->sites.items[stack->first + from_leaf]];
}

static int compare_backwards(const void *first, const void *second)
{
	const struct interned *a = ((const struct node *)first)->label;
	const struct interned *b = ((const struct node *)second)->label;

	return memcmp(b->bytes, a->bytes, MIN(a->length, b->length) + 1);
}

/* Deals the node's stacks out to its children, and queues those that are wide enough. */
static struct pmukit_error *split(struct flame *flame, struct node *node)
{
	struct node_vector *pending = &flame->pending;
	const struct interned *labels = flame->labels.keys.items;
	size_t start = pending->count, kept = start;

	for (uint32_t index = node->first_stack, next; index != NONE; index = next) {
		const struct named_stack *stack = &flame->named->stacks.items[index];
		uint32_t label = label_at(flame, stack, node->depth);

		next = flame->next_stack[index];
		if (label == NONE) {
			node->self += stack->period;
			continue;
		}
		if (flame->children[label] == NONE) {
			flame->children[label] = pending->count;
			TRY(vector_push(pending, (struct node){ .label = &labels[label],
			                                        .depth = node->depth + 1,
			                                        .first_stack = NONE }));
		}

		struct node *child = &pending->items[flame->children[label]];

		child->period += stack->period;
		flame->next_stack[index] = child->first_stack;
		child->first_stack = index;
	}
	for (size_t i = start; i < pending->count; i++) {
		flame->children[pending->items[i].label - labels] = NONE;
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
	for (uint32_t i = flame->event->first_stack;
	     i < flame->event->first_stack + flame->event->stack_count; i++) {
		flame->next_stack[i] = root.first_stack;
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

static void put_frame(struct json_writer *json, const struct interned *label)
{
	json_begin_array(json, NULL);
	for (const char *at = label->bytes; at < label->bytes + label->length; at += strlen(at) + 1)
		json_put_string(json, NULL, at);
	json_end_array(json);
}

static struct pmukit_error *put_tree(struct json_writer *json, struct flame *flame, bool inverted)
{
	const struct interned *labels = flame->labels.keys.items;
	uint64_t period = flame->event->kept.period;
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
		if (numbers[node->label - labels] != NONE)
			continue;
		numbers[node->label - labels] = used++;
		put_frame(json, node->label);
	}
	json_end_array(json);
	json_begin_array(json, "nodes");
	vector_for_each(node, &flame->nodes) {
		json_put_uint(json, NULL, node->depth);
		json_put_uint(json, NULL, numbers[node->label - labels]);
		json_put_uint(json, NULL, node->period);
		json_put_uint(json, NULL, node->self);
	}
	json_end_array(json);
	json_end_object(json);
	vector_for_each(node, &flame->nodes)
		numbers[node->label - labels] = NONE;
	return NULL;
}

struct pmukit_error *flame_create(const struct named_stacks *named, struct flame **flame)
{
	TRY_ALLOC(*flame = calloc(1, sizeof(**flame)));
	(*flame)->named = named;
	return label_frames(*flame);
}

struct pmukit_error *flame_put(struct json_writer *json, struct flame *flame, uint32_t event)
{
	flame->event = &flame->named->events.items[event];
	TRY(put_tree(json, flame, false));
	return put_tree(json, flame, true);
}
