/* Sorting by address, for tables so large that qsort() would be most of a report's time. */
#pragma once

#include "base/error.h"
#include <string.h>

#define RADIX_BITS 11

static inline uint64_t radix_key(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

/* Inline, so that each caller copies items of a constant size. */
__attribute__((always_inline)) static inline MUST_CHECK struct pmukit_error *
radix_sort(void *items, size_t count, size_t size)
{
	char *from = items;
	uint64_t lowest = UINT64_MAX, varying = 0;
	bool is_sorted = true;

	for (size_t i = 0; i < count; i++) {
		lowest = MIN(lowest, radix_key(from + i * size));
		is_sorted &= !i || radix_key(from + (i - 1) * size) <= radix_key(from + i * size);
	}
	if (is_sorted)
		return NULL;
	for (size_t i = 0; i < count; i++)
		varying |= radix_key(from + i * size) - lowest;

	AUTO_FREE char *spare = malloc(count * size);
	char *to = spare;

	TRY_ALLOC(spare);
	while (varying) {
		int shift = __builtin_ctzll(varying);
		uint64_t mask = BITS(0, RADIX_BITS - 1);
		size_t places[BIT(RADIX_BITS)] = { 0 }, total = 0;
		char *sorted = to;

		for (size_t i = 0; i < count; i++)
			places[(radix_key(from + i * size) - lowest) >> shift & mask]++;
		array_for_each(place, places) {
			total += *place;
			*place = total - *place;
		}
		for (size_t i = 0; i < count; i++) {
			uint64_t digit = (radix_key(from + i * size) - lowest) >> shift & mask;

			memcpy(to + places[digit]++ * size, from + i * size, size);
		}
		to = from;
		from = sorted;
		varying &= ~(mask << shift);
	}
	if (from != items)
		memcpy(items, from, count * size);
	return NULL;
}

/* By the items' first member, a uint64_t. Equal ones keep their order. Evaluates to an error or
 * NULL. */
#define vector_radix_sort(vector) \
	radix_sort((vector)->items, (vector)->count, sizeof(*(vector)->items))
