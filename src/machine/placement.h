/* Which caches CPUs share, and the topology of a machine that is known only from a recording. */
#pragma once

#include "machine/machine.h"

#define MAX_CACHE_LEVEL 7

/* As in perf, a cache is known by the first CPU that shares it. */
struct cpu_caches {
	uint8_t levels; /* Bit n: it has a cache of level n. */
	int first_cpu[MAX_CACHE_LEVEL + 1];
};

MUST_CHECK struct pmukit_error *machine_caches(struct machine *machine, int cpu,
                                               struct cpu_caches *caches);
/* For one from machine_create(). Both arrays are by CPU, and in the machine's arena. */
MUST_CHECK struct pmukit_error *machine_set_topology(struct machine *machine,
                                                     const struct cpu_place *places,
                                                     const struct cpu_caches *caches, size_t count);
