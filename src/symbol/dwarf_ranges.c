#include "symbol/dwarf_ranges.h"

#include "base/bisect.h"

/* Many DIEs may name one long list, so the size of the file does not bound these. */
#define MOST_RANGES (1 << 24)

struct pmukit_error *range_index_add(struct range_index *index, Dwarf_Die *die, uint32_t owner)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (index->count == MOST_RANGES)
			return error_new(
				PMUKIT_LIMIT,
				"a binary's DWARF has more than the limit of %d address ranges",
				MOST_RANGES);
		/* Linkers leave the code that they discard at address 0. */
		if (start && start < end)
			TRY(vector_push(index, (struct code_range){ start, end, owner, NO_RANGE }));
	}
	return NULL;
}

static int compare_outermost_first(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(a->owner, b->owner);
}

/* Steps outwards from the range at `position`, which starts at or before `address`. */
static uint32_t first_holding(const struct range_index *index, uint32_t position, uint64_t address)
{
	while (position != NO_RANGE && index->items[position].end <= address)
		position = index->items[position].enclosing;
	return position;
}

void range_index_finish(struct range_index *index)
{
	vector_sort(index, compare_outermost_first);
	for (uint32_t i = 1; i < index->count; i++)
		index->items[i].enclosing = first_holding(index, i - 1, index->items[i].start);
}

uint32_t range_index_find(const struct range_index *index, uint64_t address)
{
	size_t low = vector_partition(range, index, range->start <= address);

	uint32_t position = low ? first_holding(index, (uint32_t)low - 1, address) : NO_RANGE;

	return position == NO_RANGE ? NO_RANGE : index->items[position].owner;
}
