#include "report/page_stacks.h"

#include "base/radix_sort.h"
#include "profile/difference.h"
#include "report/flame.h"

#define STACKS_IN_A_BATCH ((size_t)64)
#define NO_CELL UINT32_MAX
#define DIGIT_BITS 5
#define MORE_DIGITS (1 << DIGIT_BITS)

struct packed_count {
	uint64_t key; /* Its cell, and in the lower half its node. */
	struct weight weight;
};

/* It has no padding. */
struct context_key {
	uint32_t side, comm, state_plus_one;
	int32_t tid;
	uint64_t values[KEY_COUNT];
};

struct cell {
	uint64_t context, time;
};

struct packing {
	struct page_stacks *stacks;
	struct page_nodes nodes;
	struct word_table node_ids, path_ends;
	VECTOR(uint64_t) paths; /* Each is its length in words, and labels from the outermost. */
	struct intern_table contexts, cells;
	VECTOR(struct packed_count) counts;
	struct weight total;
	uint64_t start;
	struct text packed;
};

static void packing_free(struct packing *packing)
{
	vector_free(&packing->nodes);
	vector_free(&packing->paths);
	word_table_free(&packing->path_ends);
	word_table_free(&packing->node_ids);
	intern_table_free(&packing->contexts);
	intern_table_free(&packing->cells);
	vector_free(&packing->counts);
	text_free(&packing->packed);
}

static void pack(struct text *text, uint64_t number)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
		text_add_char(text, letters[MORE_DIGITS + number % MORE_DIGITS]);
	text_add_char(text, letters[number]);
}

static struct pmukit_error *put_packed(struct json_writer *json, const char *key, struct text *text)
{
	TRY(text_check(text));
	json_put_string(json, key, text_string(text));
	text_truncate(text, 0);
	return NULL;
}

static struct pmukit_error *descend(struct packing *packing, uint32_t label, uint32_t *node)
{
	uint64_t key = (uint64_t)*node << 32 | label, *id;

	TRY(word_table_value(&packing->node_ids, &key, 1, 1, &id));
	if (!*id) {
		struct page_node child = { *node, label, packing->nodes.items[*node].depth + 1,
			                   .size = 1 };

		*id = packing->nodes.count;
		TRY(vector_push(&packing->nodes, child));
	}
	*node = *id;
	return NULL;
}

static uint64_t label_of_frame(const struct page_stacks *stacks, uint32_t frame)
{
	return 2 * (uint64_t)stacks->frames.items[frame].spot;
}

static struct pmukit_error *list_path(struct packing *packing, struct page_side *side,
                                      const struct named_stack *stack)
{
	const struct named_stacks *named = side->named;
	struct page_stacks *stacks = packing->stacks;
	uint32_t own = stacks->side_count > 1 ? charged_site(named, stack) : stack->own_site;
	uint32_t id, sampled;
	size_t length = 1;

	/* With its length, the command, a state and the end. */
	TRY(vector_reserve(&packing->paths, packing->paths.count + stack->depth + 4));

	uint64_t *path = packing->paths.items + packing->paths.count;

	TRY(page_spot_of_sample(stacks, side, own, &sampled));
	TRY(page_frame_of_command(stacks, side, stack->comm, &id));
	path[length++] = label_of_frame(stacks, id);
	for (uint32_t i = stack->depth; i--;) {
		uint32_t site = named->sites.items[stack->first + i];

		/* The stack's end has that line, which so needs no node of its own. */
		if (!i && site == own) {
			path[length++] = label_of_frame(stacks, stacks->spots.items[sampled].frame);
			break;
		}
		TRY(page_spot_of_call(stacks, side, site, &id));
		path[length++] = 2 * (uint64_t)id;
	}
	if (off_cpu_state(named, stack)) {
		TRY(page_frame_of_state(stacks, side, named->waits.items[stack->wait].state, &id));
		path[length++] = label_of_frame(stacks, id);
	}
	path[length++] = 2 * (uint64_t)sampled + 1;
	path[0] = length;
	packing->paths.count += length;
	return NULL;
}

/* Most paths have been met before, and then take one search and not one for each frame. */
static struct pmukit_error *find_node(struct packing *packing, const uint64_t *path, uint32_t hash,
                                      uint32_t *node)
{
	struct word_table *ends = &packing->path_ends;
	uint64_t *end = ends->pool.items + word_table_add(ends, path, path[0], 1, hash) + path[0];

	*node = *end;
	for (size_t i = 1; !*end && i < path[0]; i++)
		TRY(descend(packing, path[i], node));
	*end = *node;
	return NULL;
}

static bool is_of_stack(enum sort_key key)
{
	return sort_key_facts[key].scope == SCOPE_STACK;
}

static bool is_cell(const struct packing *packing, uint32_t id, const struct context_key *key,
                    size_t size, uint64_t time)
{
	const struct cell *cell = (const void *)packing->cells.keys.items[id].bytes;

	return cell->time == time &&
	       !memcmp(packing->contexts.keys.items[cell->context].bytes, key, size);
}

/* `*id` is the last stack's, which is tried first: a thread runs for many samples on end. */
static struct pmukit_error *find_cell(struct packing *packing, uint32_t side,
                                      const struct named_stack *stack, uint32_t *id)
{
	const struct named_stacks *named = packing->stacks->sides[side].named;
	const struct sort_order *order = &packing->stacks->order;
	struct context_key key;
	size_t count = 0;

	key.side = side;
	key.comm = stack->comm;
	key.state_plus_one = named->waits.count ? named->waits.items[stack->wait].state + 1 : 0;
	key.tid = stack->tid;
	for (size_t i = 0; i < order->count; i++)
		if (is_of_stack(order->keys[i]))
			key.values[count++] = key_value_of_stack(order->keys[i], named, stack);

	size_t size = offsetof(struct context_key, values) + count * sizeof(*key.values);
	uint32_t context;

	if (*id != NO_CELL && is_cell(packing, *id, &key, size, stack->time))
		return NULL;
	TRY(intern_add(&packing->contexts, &key, size, &context));
	return intern_add(&packing->cells, &(struct cell){ context, stack->time },
	                  sizeof(struct cell), id);
}

/* Each step misses the cache, so a batch takes it together and fetches what the next one reads. */
static struct pmukit_error *add_batch(struct packing *packing, uint32_t index,
                                      struct stack_span batch)
{
	struct page_side *side = &packing->stacks->sides[index];
	struct word_table *ends = &packing->path_ends;
	uint32_t hashes[STACKS_IN_A_BATCH], node, cell = NO_CELL;
	size_t starts[STACKS_IN_A_BATCH];

	vector_for_each(stack, &batch) {
		__builtin_prefetch(&side->spot_of_sample[stack->own_site]);
		for (uint32_t i = 0; i < stack->depth; i++)
			__builtin_prefetch(
				&side->spot_of_call[side->named->sites.items[stack->first + i]]);
	}
	vector_for_each(stack, &batch)
		if (side->spot_of_sample[stack->own_site])
			__builtin_prefetch(packing->stacks->spots.items +
			                   side->spot_of_sample[stack->own_site] - 1);
	packing->paths.count = 0;
	for (size_t i = 0; i < batch.count; i++) {
		starts[i] = packing->paths.count;
		TRY(list_path(packing, side, &batch.items[i]));
		hashes[i] = hash_words(packing->paths.items + starts[i],
		                       packing->paths.count - starts[i]);
	}
	TRY(word_table_reserve(ends, batch.count, packing->paths.count + batch.count));
	for (size_t i = 0; i < batch.count; i++)
		word_table_fetch_slot(ends, hashes[i]);
	for (size_t i = 0; i < batch.count; i++)
		word_table_fetch_key(ends, hashes[i]);
	for (size_t i = 0; i < batch.count; i++) {
		const struct named_stack *stack = &batch.items[i];

		TRY(find_node(packing, packing->paths.items + starts[i], hashes[i], &node));
		TRY(find_cell(packing, index, stack, &cell));
		TRY(vector_push(&packing->counts,
		                (struct packed_count){ (uint64_t)cell << 32 | node,
		                                       { stack->samples, stack->period } }));
		packing->start = MIN(packing->start, stack->time);
	}
	return NULL;
}

static struct pmukit_error *add_side(struct packing *packing, uint32_t index,
                                     const struct event_total *event)
{
	struct stack_span span = stacks_of_event(packing->stacks->sides[index].named, event);

	weight_add(&packing->total, event->kept.samples, event->kept.period);
	TRY(vector_reserve(&packing->counts, packing->counts.count + span.count));
	for (size_t at = 0; at < span.count; at += STACKS_IN_A_BATCH)
		TRY(add_batch(packing, index,
		              (struct stack_span){ span.items + at,
		                                   MIN(span.count - at, STACKS_IN_A_BATCH) }));
	return NULL;
}

static void weigh_calls(struct packing *packing)
{
	struct page_stacks *stacks = packing->stacks;
	struct page_node *nodes = packing->nodes.items;

	vector_for_each(each, &packing->counts)
		nodes[(uint32_t)each->key].period += each->weight.period;
	for (size_t i = packing->nodes.count; i-- > 1;) {
		nodes[nodes[i].parent].period += nodes[i].period;
		if (!is_stack_end(&nodes[i]))
			stacks->frames.items[frame_of_call(stacks, &nodes[i])].share +=
				(float)nodes[i].period / (float)MAX(packing->total.period, 1);
	}
}

/* It also gives the counts their nodes' positions, which do not count the root. */
static struct pmukit_error *pack_nodes(struct packing *packing)
{
	struct page_node *nodes = packing->nodes.items;
	size_t count = packing->nodes.count;
	AUTO_FREE uint32_t *preorder = calloc(count + 1, sizeof(*preorder));

	TRY_ALLOC(preorder);
	for (size_t i = count; i-- > 1;)
		nodes[nodes[i].parent].size += nodes[i].size;
	/* A node's children take their room from the end of its own. */
	for (size_t i = 1; i < count; i++) {
		struct page_node *parent = &nodes[nodes[i].parent];

		parent->size -= nodes[i].size;
		nodes[i].position = parent->position + parent->size;
		preorder[nodes[i].position] = i;
	}
	for (size_t i = 1; i < count; i++) {
		pack(&packing->packed, nodes[preorder[i - 1]].depth + 1 - nodes[preorder[i]].depth);
		pack(&packing->packed, nodes[preorder[i]].label);
	}
	vector_for_each(each, &packing->counts)
		each->key = (each->key & BITS(32, 63)) | (nodes[(uint32_t)each->key].position - 1);
	return NULL;
}

static struct pmukit_error *merge_counts(struct packing *packing)
{
	struct packed_count *counts = packing->counts.items;
	size_t kept = 0;

	TRY(vector_radix_sort(&packing->counts));
	vector_for_each(each, &packing->counts) {
		if (kept && counts[kept - 1].key == each->key)
			weight_add(&counts[kept - 1].weight, each->weight.samples,
			           each->weight.period);
		else
			counts[kept++] = *each;
	}
	packing->counts.count = kept;
	return NULL;
}

static void pack_cells(struct packing *packing, uint64_t usual_period)
{
	const struct packed_count *counts = packing->counts.items;
	uint64_t step = packing->stacks->time_step;
	struct text *out = &packing->packed;

	for (size_t at = 0, end = 0; at < packing->counts.count;) {
		uint64_t id = counts[at].key >> 32, before = id << 32;
		const struct cell *cell = (const void *)packing->cells.keys.items[id].bytes;

		while (end < packing->counts.count && counts[end].key >> 32 == id)
			end++;
		pack(out, cell->context);
		pack(out, step ? (cell->time - packing->start) / step : 0);
		pack(out, end - at);
		for (; at < end; before = counts[at++].key) {
			struct weight weight = counts[at].weight;
			bool is_unusual = weight.period != weight.samples * usual_period;

			pack(out, counts[at].key - before);
			pack(out, 2 * weight.samples + is_unusual);
			if (is_unusual)
				pack(out, weight.period);
		}
	}
}

static void put_context(const struct page_stacks *stacks, const struct context_key *key,
                        struct json_writer *json)
{
	const struct place_table *table = &stacks->sides[key->side].named->places;
	char buffer[KEY_TEXT_SIZE];

	json_begin_array(json, NULL);
	json_put_uint(json, NULL, key->side);
	json_put_string(json, NULL, name_of_id(table, key->comm));
	json_put_int(json, NULL, key->tid);
	json_put_string(json, NULL,
	                key->state_plus_one ? name_of_id(table, key->state_plus_one - 1) : NULL);
	for (size_t i = 0, count = 0; i < stacks->order.count; i++)
		if (is_of_stack(stacks->order.keys[i]))
			json_put_string(json, NULL,
			                key_value_text(stacks->order.keys[i], table,
			                               key->values[count++], buffer));
	json_end_array(json);
}

struct pmukit_error *page_stacks_put_event(struct page_stacks *stacks,
                                           const struct event_total *const *events,
                                           struct json_writer *json)
{
	AUTO(packing_free) struct packing packing = { .stacks = stacks, .start = UINT64_MAX };

	TRY(vector_push(&packing.nodes, (struct page_node){ .size = 1 }));
	for (uint32_t side = 0; side < stacks->side_count; side++)
		TRY(add_side(&packing, side, events[side]));

	word_table_free(&packing.node_ids);
	word_table_free(&packing.path_ends);
	weigh_calls(&packing);
	if (stacks->has_trees)
		TRY(flame_put(json, stacks, &packing.nodes));

	uint64_t usual_period = packing.total.period / MAX(packing.total.samples, 1);

	json_begin_object(json, "stacks");
	json_put_uint(json, "usual_period", usual_period);
	json_put_uint(json, "time_step", stacks->time_step);
	json_put_uint(json, "start", packing.start);
	json_begin_array(json, "contexts");
	vector_for_each(context, &packing.contexts.keys)
		put_context(stacks, (const void *)context->bytes, json);
	json_end_array(json);
	TRY(pack_nodes(&packing));
	TRY(put_packed(json, "nodes", &packing.packed));
	TRY(merge_counts(&packing));
	pack_cells(&packing, usual_period);
	TRY(put_packed(json, "cells", &packing.packed));
	json_end_object(json);
	return NULL;
}

void page_put_frame(struct json_writer *json, const struct page_frame *frame)
{
	json_begin_array(json, NULL);
	json_put_string(json, NULL, frame->name);
	json_put_string(json, NULL, frame->binary);
	json_put_string(json, NULL, frame->kind);
	json_end_array(json);
}

struct pmukit_error *page_stacks_put_names(const struct page_stacks *stacks,
                                           struct json_writer *json)
{
	AUTO_TEXT struct text packed = { 0 };

	json_begin_array(json, "frames");
	vector_for_each(frame, &stacks->frames)
		page_put_frame(json, frame);
	json_end_array(json);
	json_begin_array(json, "files");
	vector_for_each(file, &stacks->files.keys)
		json_put_string(json, NULL,
		                stacks->full_paths ? file->bytes : basename(file->bytes));
	json_end_array(json);
	vector_for_each(spot, &stacks->spots) {
		pack(&packed, spot->frame);
		pack(&packed, spot->file);
		pack(&packed, spot->line);
		pack(&packed, spot->instruction);
	}
	return put_packed(json, "spots", &packed);
}
