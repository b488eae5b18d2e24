/* A treap of ranges that do not overlap, changed by copying the path to the root. */
#include "profile/address_space.h"

#include "base/intern.h"

struct address_space {
	uint64_t start, end;
	const struct mapping *mapping;
	const struct address_space *lower, *higher;
	uint64_t priority;
	uint64_t id; /* Of the space whose root it is. */
	const struct address_space *moved;
};

struct editor {
	struct arena *arena;
	bool failed;
};

static const struct address_space *keep(struct editor *editor, struct address_space node)
{
	const struct address_space *copy = arena_copy(editor->arena, &node, sizeof(node));

	editor->failed |= !copy;
	return copy;
}

/* Everything in `low` lies below everything in `high`. */
static const struct address_space *join(struct editor *editor, const struct address_space *low,
                                        const struct address_space *high)
{
	if (!low || !high)
		return low ? low : high;

	bool low_is_root = low->priority > high->priority;
	struct address_space root = low_is_root ? *low : *high;

	if (low_is_root)
		root.higher = join(editor, low->higher, high);
	else
		root.lower = join(editor, low, high->lower);
	return keep(editor, root);
}

/* The ranges that end at or before `limit`. */
static const struct address_space *below(struct editor *editor, const struct address_space *node,
                                         uint64_t limit)
{
	while (node && node->end > limit)
		node = node->lower;
	if (!node)
		return NULL;

	struct address_space root = *node;

	root.higher = below(editor, node->higher, limit);
	return root.higher == node->higher ? node : keep(editor, root);
}

/* The ranges that start at or after `limit`. */
static const struct address_space *above(struct editor *editor, const struct address_space *node,
                                         uint64_t limit)
{
	while (node && node->start < limit)
		node = node->higher;
	if (!node)
		return NULL;

	struct address_space root = *node;

	root.lower = above(editor, node->lower, limit);
	return root.lower == node->lower ? node : keep(editor, root);
}

static const struct address_space *find_range(const struct address_space *node, uint64_t address)
{
	while (node && (address < node->start || address >= node->end))
		node = address < node->start ? node->lower : node->higher;
	return node;
}

static const struct address_space *leaf(struct editor *editor, uint64_t start, uint64_t end,
                                        const struct mapping *mapping)
{
	/* A recording cannot know where the mapping is kept, so it cannot make the tree deep. */
	uint64_t key[] = { (uintptr_t)mapping, start };

	return start < end
	               ? keep(editor,
	                      (struct address_space){ .start = start,
	                                              .end = end,
	                                              .mapping = mapping,
	                                              .priority = hash_bytes(key, sizeof(key)) })
	               : NULL;
}

/* `patch` covers `mapping` and what is left of the ranges at its two ends. */
static const struct address_space *apply_patch(struct editor *editor,
                                               const struct address_space *node,
                                               const struct address_space *patch,
                                               const struct mapping *mapping)
{
	if (!node || node->priority <= patch->priority ||
	    (node->start < mapping->end && mapping->start < node->end))
		return join(editor, join(editor, below(editor, node, mapping->start), patch),
		            above(editor, node, mapping->end));

	struct address_space root = *node;

	if (mapping->start < node->start)
		root.lower = apply_patch(editor, node->lower, patch, mapping);
	else
		root.higher = apply_patch(editor, node->higher, patch, mapping);
	return keep(editor, root);
}

struct pmukit_error *address_space_map(struct arena *arena, const struct address_space **space,
                                       const struct mapping *mapping, uint64_t id)
{
	if (mapping->start >= mapping->end)
		return NULL;

	struct editor editor = { .arena = arena };
	const struct address_space *first = find_range(*space, mapping->start);
	const struct address_space *last = find_range(*space, mapping->end - 1);
	const struct address_space *patch = leaf(&editor, mapping->start, mapping->end, mapping);

	if (first)
		patch = join(&editor, leaf(&editor, first->start, mapping->start, first->mapping),
		             patch);
	if (last)
		patch = join(&editor, patch, leaf(&editor, mapping->end, last->end, last->mapping));
	TRY_ALLOC(patch);

	const struct address_space *changed = apply_patch(&editor, *space, patch, mapping);

	if (editor.failed)
		return error_no_memory();
	/* The root is always one of the new nodes. */
	((struct address_space *)changed)->id = id;
	*space = changed;
	return NULL;
}

uint64_t address_space_id(const struct address_space *space)
{
	return space ? space->id : 0;
}

const struct mapping *address_space_find_range(const struct address_space *space, uint64_t address,
                                               uint64_t *start, uint64_t *end)
{
	const struct address_space *range = find_range(space, address);

	if (!range)
		return NULL;
	*start = range->start;
	*end = range->end;
	return range->mapping;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	const struct address_space *range = find_range(space, address);

	return range ? range->mapping : NULL;
}

const struct mapping *address_space_before(const struct address_space *space, uint64_t address)
{
	const struct mapping *nearest = NULL;

	while (space) {
		bool is_below = space->start < address;

		nearest = is_below ? space->mapping : nearest;
		space = is_below ? space->higher : space->lower;
	}
	return nearest;
}

struct pmukit_error *address_space_move(struct arena *arena, const struct address_space **space,
                                        size_t *count)
{
	struct address_space *old = (struct address_space *)*space;

	if (old && !old->moved) {
		struct address_space node = *old;

		TRY_ALLOC(node.mapping = arena_copy(arena, node.mapping, sizeof(*node.mapping)));
		TRY(address_space_move(arena, &node.lower, count));
		TRY(address_space_move(arena, &node.higher, count));
		TRY_ALLOC(old->moved = arena_copy(arena, &node, sizeof(node)));
		++*count;
	}
	*space = old ? old->moved : NULL;
	return NULL;
}
