/* Treaps with counted references. Nodes are named by index, as the array moves when it grows. */
#include "memory/heap_blocks.h"

struct heap_node {
	uint32_t child[2]; /* Lower and higher addresses. */
	uint32_t references;
	uint32_t priority;
	struct heap_allocation block;
};

/* No change copies more nodes than one path has, and a treap is never near this deep. */
#define MAX_DEPTH 1024

void heap_blocks_free(struct heap_blocks *blocks)
{
	vector_free(&blocks->nodes);
}

/* So that pointers to nodes hold through one change. */
static bool make_room(struct heap_blocks *blocks)
{
	blocks->nodes.count = MAX(blocks->nodes.count, 1);

	size_t wanted = blocks->nodes.count + MAX_DEPTH;
	struct pmukit_error *error =
		wanted > UINT32_MAX ? error_no_memory() : vector_reserve(&blocks->nodes, wanted);

	if (error) {
		pmukit_error_free(error);
		blocks->failed = true;
	}
	return !blocks->failed;
}

static uint32_t take_node(struct heap_blocks *blocks)
{
	uint32_t index = blocks->first_unused;

	if (!index)
		return blocks->nodes.count++;
	blocks->first_unused = blocks->nodes.items[index].child[0];
	return index;
}

static void give_node(struct heap_blocks *blocks, uint32_t index)
{
	blocks->nodes.items[index].child[0] = blocks->first_unused;
	blocks->first_unused = index;
}

static void retain(struct heap_blocks *blocks, uint32_t index)
{
	if (index)
		blocks->nodes.items[index].references++;
}

static void release(struct heap_blocks *blocks, uint32_t index)
{
	while (index && --blocks->nodes.items[index].references == 0) {
		struct heap_node *node = &blocks->nodes.items[index];

		release(blocks, node->child[0]);
		give_node(blocks, index);
		index = node->child[1];
	}
}

/* The node at `*link`, copied first if another tree has it too. */
static inline struct heap_node *own(struct heap_blocks *blocks, uint32_t *link)
{
	struct heap_node *node = &blocks->nodes.items[*link];

	if (node->references == 1)
		return node;
	*link = take_node(blocks);

	struct heap_node *copy = &blocks->nodes.items[*link];

	*copy = *node;
	copy->references = 1;
	node->references--;
	retain(blocks, copy->child[0]);
	retain(blocks, copy->child[1]);
	return copy;
}

/* The finaliser of SplitMix64. */
static uint32_t priority_of(uint64_t number)
{
	number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
	number = (number ^ number >> 27) * 0x94d049bb133111eb;
	return number >> 32;
}

static const struct heap_allocation *last_up_to(const struct heap_blocks *blocks, uint32_t index,
                                                uint64_t address)
{
	const struct heap_allocation *last = NULL;

	while (index) {
		const struct heap_node *node = &blocks->nodes.items[index];
		bool is_below = node->block.start <= address;

		last = is_below ? &node->block : last;
		index = node->child[is_below];
	}
	return last;
}

const struct heap_allocation *heap_blocks_find(const struct heap_blocks *blocks, uint32_t root,
                                               uint64_t address)
{
	const struct heap_allocation *block = last_up_to(blocks, root, address);

	return block && address - block->start < block->size ? block : NULL;
}

void heap_blocks_remove(struct heap_blocks *blocks, uint32_t *root, uint64_t start)
{
	struct heap_node *node = NULL;
	uint32_t *link = root;

	if (!make_room(blocks))
		return;
	while (*link && (node = own(blocks, link))->block.start != start)
		link = &node->child[node->block.start < start];
	if (!*link)
		return;

	uint32_t sides[2] = { node->child[0], node->child[1] };

	give_node(blocks, *link);
	while (sides[0] && sides[1]) {
		bool side = blocks->nodes.items[sides[1]].priority >
		            blocks->nodes.items[sides[0]].priority;

		*link = sides[side];
		link = &own(blocks, link)->child[!side];
		sides[side] = *link;
	}
	*link = sides[0] ?: sides[1];
}

static void insert(struct heap_blocks *blocks, uint32_t *link, const struct heap_allocation *block)
{
	uint32_t priority = priority_of(blocks->seed + block->generation);

	while (*link && blocks->nodes.items[*link].priority > priority) {
		struct heap_node *node = own(blocks, link);

		link = &node->child[node->block.start < block->start];
	}

	uint32_t rest = *link;

	*link = take_node(blocks);

	struct heap_node *added = &blocks->nodes.items[*link];
	uint32_t *ends[2] = { &added->child[0], &added->child[1] };

	*added = (struct heap_node){ .references = 1, .priority = priority, .block = *block };
	while (rest) {
		struct heap_node *node = own(blocks, &rest);
		bool side = node->block.start > block->start;

		*ends[side] = rest;
		ends[side] = &node->child[!side];
		rest = *ends[side];
	}
	*ends[0] = *ends[1] = 0;
}

void heap_blocks_add(struct heap_blocks *blocks, uint32_t *root,
                     const struct heap_allocation *block)
{
	while (make_room(blocks)) {
		const struct heap_allocation *stale =
			last_up_to(blocks, *root, block->start + block->size - 1);

		if (!stale || stale->start + stale->size <= block->start) {
			insert(blocks, root, block);
			return;
		}
		heap_blocks_remove(blocks, root, stale->start);
	}
}

void heap_blocks_assign(struct heap_blocks *blocks, uint32_t *root, uint32_t source)
{
	retain(blocks, source);
	release(blocks, *root);
	*root = source;
}
