/* B-trees with counted references. Nodes are never merged: one goes when it is empty. */
#include "heap/blocks.h"

#include <string.h>

#define SLOTS 16
/* Heaps mostly grow upwards, so a node that overflows near its end stays nearly full. */
#define KEPT_ON_APPENDING 13

struct heap_node {
	uint32_t references;
	uint16_t count;
	bool is_leaf;
	/* Of each block, or of the first block under each child. UINT64_MAX in an unused slot. */
	uint64_t starts[SLOTS];
	union heap_slot {
		struct heap_allocation block;
		struct heap_node *child;
	} slots[SLOTS];
};

static void release(struct heap_node *node)
{
	if (!node || --node->references)
		return;
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		release(node->slots[i].child);
	free(node);
}

void heap_blocks_assign(struct heap_node **root, struct heap_node *source)
{
	if (source)
		source->references++;
	release(*root);
	*root = source;
}

static struct heap_node *new_node(bool is_leaf)
{
	struct heap_node *node = malloc(sizeof(*node));

	if (node) {
		node->references = 1;
		node->count = 0;
		node->is_leaf = is_leaf;
		memset(node->starts, 0xff, sizeof(node->starts));
	}
	return node;
}

/* The node at `*link`, copied first if another tree has it too. NULL for want of memory. */
static struct heap_node *own(struct heap_node **link)
{
	struct heap_node *node = *link, *copy;

	if (node->references == 1)
		return node;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return NULL;
	*copy = *node;
	copy->references = 1;
	node->references--;
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		node->slots[i].child->references++;
	return *link = copy;
}

/* It compares them all, which is quicker than a search whose branches cannot be predicted. */
static size_t count_up_to(const struct heap_node *node, uint64_t address)
{
	size_t count = 0;

#pragma GCC unroll 16
	for (size_t i = 0; i < SLOTS; i++)
		count += node->starts[i] <= address;
	return MIN(count, node->count);
}

static const struct heap_allocation *last_up_to(const struct heap_node *node, uint64_t address)
{
	for (size_t count; node && (count = count_up_to(node, address));
	     node = node->slots[count - 1].child)
		if (node->is_leaf)
			return &node->slots[count - 1].block;
	return NULL;
}

const struct heap_allocation *heap_blocks_find(const struct heap_node *root, uint64_t address)
{
	const struct heap_allocation *block = last_up_to(root, address);

	return block && address - block->start < block->size ? block : NULL;
}

static void set_count(struct heap_node *node, size_t count)
{
	while (node->count > count)
		node->starts[--node->count] = UINT64_MAX;
	node->count = count;
}

/* Moves the slots from `from` on, so that they start at `to` and end the target. */
static void move_tail(struct heap_node *target, size_t to, const struct heap_node *source,
                      size_t from)
{
	size_t count = source->count - from;

	memmove(target->starts + to, source->starts + from, count * sizeof(*source->starts));
	memmove(target->slots + to, source->slots + from, count * sizeof(*source->slots));
	set_count(target, to + count);
}

static struct pmukit_error *remove_under(struct heap_node **link, uint64_t start)
{
	size_t count = count_up_to(*link, start), at = count - 1;
	struct heap_node *node;

	if (!count || ((*link)->is_leaf && (*link)->starts[at] != start))
		return NULL;
	TRY_ALLOC(node = own(link));
	if (!node->is_leaf) {
		TRY(remove_under(&node->slots[at].child, start));
		if (node->slots[at].child) {
			node->starts[at] = node->slots[at].child->starts[0];
			return NULL;
		}
	}
	move_tail(node, at, node, at + 1);
	if (!node->count)
		free(TAKE(*link));
	return NULL;
}

struct pmukit_error *heap_blocks_remove(struct heap_node **root, uint64_t start)
{
	return *root ? remove_under(root, start) : NULL;
}

static void put_slot(struct heap_node *node, size_t at, uint64_t start, union heap_slot slot)
{
	move_tail(node, at + 1, node, at);
	node->starts[at] = start;
	node->slots[at] = slot;
}

/* Makes room in a child, which is the parent's own, for a block that starts at `start`. */
static struct pmukit_error *split_child(struct heap_node *parent, size_t at, uint64_t start)
{
	struct heap_node *child = parent->slots[at].child, *upper = new_node(child->is_leaf);
	size_t kept = count_up_to(child, start) > KEPT_ON_APPENDING ? KEPT_ON_APPENDING : SLOTS / 2;

	TRY_ALLOC(upper);
	move_tail(upper, 0, child, kept);
	set_count(child, kept);
	put_slot(parent, at + 1, upper->starts[0], (union heap_slot){ .child = upper });
	return NULL;
}

/* Full nodes are split on the way down, so a parent always has room. */
static struct pmukit_error *insert(struct heap_node **root, const struct heap_allocation *block)
{
	struct heap_node *node;

	if (!*root || (*root)->count == SLOTS) {
		TRY_ALLOC(node = new_node(!*root));
		if (*root)
			put_slot(node, 0, (*root)->starts[0], (union heap_slot){ .child = *root });
		*root = node;
	}
	TRY_ALLOC(node = own(root));
	while (!node->is_leaf) {
		size_t count = count_up_to(node, block->start), at = count ? count - 1 : 0;

		TRY_ALLOC(own(&node->slots[at].child));
		if (node->slots[at].child->count == SLOTS) {
			TRY(split_child(node, at, block->start));
			at += block->start > node->starts[at + 1];
		}
		node->starts[at] = MIN(node->starts[at], block->start);
		node = node->slots[at].child;
	}
	put_slot(node, count_up_to(node, block->start), block->start,
	         (union heap_slot){ .block = *block });
	return NULL;
}

struct pmukit_error *heap_blocks_add(struct heap_node **root, const struct heap_allocation *block)
{
	for (;;) {
		const struct heap_allocation *stale =
			last_up_to(*root, block->start + block->size - 1);

		if (!stale || stale->start + stale->size <= block->start)
			return insert(root, block);
		TRY(heap_blocks_remove(root, stale->start));
	}
}
