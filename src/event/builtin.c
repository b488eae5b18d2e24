#include "event/builtin.h"

#include "base/scan.h"
#include <string.h>

/* Newer than some distributions' headers. */
#define SOFTWARE_CGROUP_SWITCHES 11

const struct builtin_event builtin_events[] = {
	{ "cpu-cycles", "cycles", EVENT_GENERIC, PERF_COUNT_HW_CPU_CYCLES, "Core clock cycles" },
	{ "instructions", "", EVENT_GENERIC, PERF_COUNT_HW_INSTRUCTIONS, "Instructions completed" },
	{ "cache-references", "", EVENT_GENERIC, PERF_COUNT_HW_CACHE_REFERENCES,
	  "Cache accesses; which cache depends on the CPU" },
	{ "cache-misses", "", EVENT_GENERIC, PERF_COUNT_HW_CACHE_MISSES,
	  "Cache misses; which cache depends on the CPU" },
	{ "branch-instructions", "branches", EVENT_GENERIC, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  "Branches completed" },
	{ "branch-misses", "", EVENT_GENERIC, PERF_COUNT_HW_BRANCH_MISSES,
	  "Branches predicted wrongly" },
	{ "bus-cycles", "", EVENT_GENERIC, PERF_COUNT_HW_BUS_CYCLES, "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", EVENT_GENERIC,
	  PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "Cycles in which the front end supplied no work" },
	{ "stalled-cycles-backend", "idle-cycles-backend", EVENT_GENERIC,
	  PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "Cycles in which the back end finished no work" },
	{ "ref-cycles", "", EVENT_GENERIC, PERF_COUNT_HW_REF_CPU_CYCLES,
	  "Cycles at a fixed rate, whatever the core's frequency" },

	{ "cpu-clock", "", EVENT_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "Time by each CPU's clock" },
	{ "task-clock", "", EVENT_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
	  "Time that tasks spent on a CPU" },
	{ "page-faults", "faults", EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS,
	  "Page faults of any kind" },
	{ "context-switches", "cs", EVENT_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES,
	  "Times that a task left its CPU" },
	{ "cpu-migrations", "migrations", EVENT_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS,
	  "Times that a task moved to another CPU" },
	{ "minor-faults", "", EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN,
	  "Page faults served from memory" },
	{ "major-faults", "", EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	  "Page faults that waited for storage" },
	{ "alignment-faults", "", EVENT_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS,
	  "Unaligned accesses that the kernel had to complete" },
	{ "emulation-faults", "", EVENT_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS,
	  "Instructions that the kernel had to emulate" },
	{ "dummy", "", EVENT_SOFTWARE, PERF_COUNT_SW_DUMMY, "Never counts; carries other records" },
	{ "bpf-output", "", EVENT_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT,
	  "Records written by BPF programs" },
	{ "cgroup-switches", "", EVENT_SOFTWARE, SOFTWARE_CGROUP_SWITCHES,
	  "Context switches to a task of another cgroup" },

	{ "duration_time", "", EVENT_TOOL, TOOL_DURATION_TIME, "Elapsed time" },
	{ "user_time", "", EVENT_TOOL, TOOL_USER_TIME, "CPU time in user mode" },
	{ "system_time", "", EVENT_TOOL, TOOL_SYSTEM_TIME, "CPU time in the kernel" },
	{ 0 },
};

/* The tables here are in lower case, so most names fail on their first letter. */
static bool is_spelt(const char *known, const char *typed)
{
	return known[0] == ascii_lower(typed[0]) && known[0] && name_equal(known, typed);
}

const struct builtin_event *builtin_find(const char *name)
{
	for (const struct builtin_event *event = builtin_events; event->name; event++)
		if (is_spelt(event->name, name) || is_spelt(event->alias, name))
			return event;
	return NULL;
}

#define MAX_SPELLINGS 5
#define ANY_OPERATION BITS(0, PERF_COUNT_HW_CACHE_OP_MAX - 1)
#define READS BIT(PERF_COUNT_HW_CACHE_OP_READ)
#define NO_WRITES (READS | BIT(PERF_COUNT_HW_CACHE_OP_PREFETCH))

/* Each table is indexed by the kernel's number, and has the usual spelling first. */
static const char *const caches[PERF_COUNT_HW_CACHE_MAX][MAX_SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const uint8_t operations_of_cache[PERF_COUNT_HW_CACHE_MAX] = {
	ANY_OPERATION, NO_WRITES, ANY_OPERATION, ANY_OPERATION, READS, READS, ANY_OPERATION,
};
static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX][MAX_SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[PERF_COUNT_HW_CACHE_RESULT_MAX][MAX_SPELLINGS] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Steps over a word of the table that ends at a hyphen or the end. Returns its row, or -1. */
static int take_word(const char **at, const char *const table[][MAX_SPELLINGS], int rows)
{
	for (int row = 0; row < rows; row++) {
		for (int i = 0; i < MAX_SPELLINGS && table[row][i]; i++) {
			const char *word = table[row][i];
			const char *typed = *at;

			while (*word && ascii_lower(*word) == ascii_lower(*typed)) {
				word++;
				typed++;
			}
			if (!*word && (!*typed || *typed == '-')) {
				*at = typed;
				return row;
			}
		}
	}
	return -1;
}

bool cache_event_parse(const char *name, uint64_t *config)
{
	/* No spelling has either, and nearly every vendor's name does. */
	if (strpbrk(name, "_."))
		return false;

	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = -1;
	int result = -1;

	while (cache >= 0 && *name) {
		const char *word = ++name;

		if (operation < 0)
			operation = take_word(&name, operations, ARRAY_SIZE(operations));
		if (name == word && result < 0)
			result = take_word(&name, results, ARRAY_SIZE(results));
		if (name == word)
			return false;
	}
	operation = MAX(operation, 0);
	if (cache < 0 || !(operations_of_cache[cache] & BIT(operation)))
		return false;
	*config = cache_event_config(cache, operation, MAX(result, 0));
	return true;
}

bool cache_event_name(uint64_t config, struct text *name)
{
	uint8_t cache = config;
	uint8_t operation = config >> 8;
	uint16_t result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || !(operations_of_cache[cache] & BIT(operation)))
		return false;
	if (result == PERF_COUNT_HW_CACHE_RESULT_MISS)
		text_printf(name, "%s-%s-misses", caches[cache][0], operations[operation][0]);
	else
		text_printf(name, "%s-%s", caches[cache][0], operations[operation][1]);
	return true;
}
