/*
 * From the highest bits in which the keys differ. Addresses mostly come as a few ascending runs far
 * apart, so one or two splits leave parts that are already in order.
 */
#include "base/radix_sort.h"

#include "base/huge_pages.h"
#include <string.h>

#define MOST_DIGIT_BITS 11
#define FEWEST_TO_SPLIT 24

static inline uint64_t key_of(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

/* The usual sizes get a copy with no call. */
static inline void copy_item(char *to, const char *from, size_t size)
{
	if (size == 16)
		memcpy(to, from, 16);
	else if (size == 8)
		memcpy(to, from, 8);
	else if (size == 40)
		memcpy(to, from, 40);
	else
		memcpy(to, from, size);
}

static void insertion_sort(char *items, char *spare, size_t count, size_t size)
{
	for (char *next = items + size; next < items + count * size; next += size) {
		uint64_t key = key_of(next);
		char *place = next;

		if (key_of(place - size) <= key)
			continue;
		copy_item(spare, next, size);
		for (; place > items && key_of(place - size) > key; place -= size)
			copy_item(place, place - size, size);
		copy_item(place, spare, size);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): each level takes at least four of the key's 64 bits.
static void sort_part(char *items, char *spare, size_t count, size_t size)
{
	uint64_t lowest = UINT64_MAX, highest = 0;
	char *end = items + count * size;
	bool is_sorted = true;

	for (const char *item = items; item < end; item += size) {
		is_sorted &= key_of(item) >= highest;
		lowest = MIN(lowest, key_of(item));
		highest = MAX(highest, key_of(item));
	}
	if (is_sorted)
		return;

	int bits = MIN(63 - __builtin_clzll(count), MOST_DIGIT_BITS);
	int shift = MAX(64 - __builtin_clzll(highest - lowest) - bits, 0);
	uint32_t places[BIT(MOST_DIGIT_BITS)], digits = ((highest - lowest) >> shift) + 1,
					       total = 0;

	memset(places, 0, digits * sizeof(*places));
	for (const char *item = items; item < end; item += size)
		places[(key_of(item) - lowest) >> shift]++;
	for (uint32_t digit = 0; digit < digits; digit++) {
		total += places[digit];
		places[digit] = total - places[digit];
	}
	for (const char *item = items; item < end; item += size)
		copy_item(spare + places[(key_of(item) - lowest) >> shift]++ * size, item, size);
	memcpy(items, spare, count * size);
	for (uint32_t digit = 0, first = 0; shift && digit < digits; first = places[digit++]) {
		if (places[digit] - first >= FEWEST_TO_SPLIT)
			sort_part(items + first * size, spare, places[digit] - first, size);
		else
			insertion_sort(items + first * size, spare, places[digit] - first, size);
	}
}

struct pmukit_error *radix_sort(void *items, size_t count, size_t size)
{
	if (count < 2)
		return NULL;

	AUTO_FREE char *spare = count <= UINT32_MAX ? malloc(count * size) : NULL;

	TRY_ALLOC(spare);
	prefer_huge_pages(spare);
	if (count < FEWEST_TO_SPLIT)
		insertion_sort(items, spare, count, size);
	else
		sort_part(items, spare, count, size);
	return NULL;
}
