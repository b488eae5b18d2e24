/* Finds the innermost of many DIEs whose code holds an address. */
#pragma once

#include "base/vector.h"
#include <elfutils/libdw.h>

#define NO_RANGE UINT32_MAX

struct die_vector VECTOR_OF(Dwarf_Die);

struct code_range {
	uint64_t start, end;
	uint32_t owner;
	uint32_t enclosing; /* The nearest earlier range that ends later than this one starts. */
};

struct range_index VECTOR_OF(struct code_range);

/* Of two owners with the same range, the higher is the inner one. */
MUST_CHECK struct pmukit_error *range_index_add(struct range_index *index, Dwarf_Die *die,
                                                uint32_t owner);
/* Call it between the last addition and the first look-up. */
void range_index_finish(struct range_index *index);
/* The owner, or NO_RANGE. */
uint32_t range_index_find(const struct range_index *index, uint64_t address);
