/* Sorting by a number, for tables so large that qsort() would be most of a report's time. */
#pragma once

#include "base/error.h"

/* Each item starts with its key, a uint64_t. Equal ones keep their order. */
MUST_CHECK struct pmukit_error *radix_sort(void *items, size_t count, size_t size);

#define vector_radix_sort(vector) \
	radix_sort((vector)->items, (vector)->count, sizeof(*(vector)->items))
