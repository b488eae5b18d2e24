/* The output files of Valgrind's Cachegrind. */
#pragma once

#include "base/intern.h"

/* Its columns: instructions, data reads and writes with their misses at two levels, and branches.
 */
enum cachegrind_column {
	CG_INSTRUCTIONS,
	CG_INSTRUCTION_L1_MISSES,
	CG_INSTRUCTION_LL_MISSES,
	CG_READS,
	CG_READ_L1_MISSES,
	CG_READ_LL_MISSES,
	CG_WRITES,
	CG_WRITE_L1_MISSES,
	CG_WRITE_LL_MISSES,
	CG_CONDITIONAL,
	CG_CONDITIONAL_MISSES,
	CG_INDIRECT,
	CG_INDIRECT_MISSES,
	CG_COLUMNS,
};

struct function_cost {
	const char *name;
	double count;
	const char *place; /* "FILE:LINE" of its heaviest line, or NULL. */
	double at_place;
};

/* One event's count in each function, without its callees. Zero-initialise it. */
struct function_costs {
	const char *event;
	VECTOR(struct function_cost) functions; /* By id in `names`. */
	struct intern_table names;
	struct arena arena;
};

/* Leaves it empty. */
void function_costs_free(struct function_costs *costs);
/* Adds the function if it is new. */
MUST_CHECK struct pmukit_error *function_costs_find(struct function_costs *costs, const char *name,
                                                    struct function_cost **function);

/* Of the columns whose bits are set. */
uint64_t cachegrind_sum(const uint64_t counts[CG_COLUMNS], uint64_t columns);
/* Adds the file's totals, and to `costs` the sum of `columns` in each function. */
MUST_CHECK struct pmukit_error *cachegrind_read(const char *path, uint64_t totals[CG_COLUMNS],
                                                uint64_t columns, struct function_costs *costs);
