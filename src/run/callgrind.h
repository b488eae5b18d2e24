/* The output files of Valgrind's Callgrind, each a "dump" of what one process did since its last.
 */
#pragma once

#include "run/costs.h"

/* Instructions, data reads and writes with their misses at two levels, and branches. */
enum callgrind_column {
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

#define CG_CACHE_COLUMNS BITS(CG_INSTRUCTION_L1_MISSES, CG_WRITE_LL_MISSES)
#define CG_BRANCH_COLUMNS BITS(CG_CONDITIONAL, CG_INDIRECT_MISSES)

/* An event whose count is wanted by function: the sum of the columns whose bits are set. */
struct callgrind_event {
	uint64_t columns;
	struct costs *costs;
};

/* What the dumps of one run add up to. Set the first two members, and zero the rest. */
struct callgrind_sums {
	VECTOR(struct callgrind_event) events;
	bool has_callers; /* A function's name is followed by those of its callers. */
	uint64_t totals[CG_COLUMNS];
	bool has_regions; /* The program called pmukit_region_begin(). */
};

struct callgrind_dump {
	bool is_first; /* It reaches back to the start of a program. */
	bool is_whole;
};

/* Of the columns whose bits are set. */
uint64_t callgrind_sum(const uint64_t counts[CG_COLUMNS], uint64_t columns);
/* It needs --compress-pos=no. */
MUST_CHECK struct pmukit_error *callgrind_read(const char *path, struct callgrind_sums *sums,
                                               struct callgrind_dump *dump);
