/* Sets of CPU numbers, which the kernel writes as "0-3,8". */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#define MAX_CPUS 65536

struct cpu_list {
	const int *items; /* Ascending, with no repeats. */
	size_t count;
};

/* Blank text is the empty list. */
MUST_CHECK struct pmukit_error *cpu_list_parse(const char *string, struct arena *arena,
                                               struct cpu_list *list);
void cpu_list_format(const struct cpu_list *list, struct text *text);
bool cpu_list_has(const struct cpu_list *list, int cpu);
/* The CPU's place in `items`, or NULL. */
const int *cpu_list_find(const struct cpu_list *list, int cpu);
