#include "machine/placement.h"

#include "machine/state.h"
#include <stdlib.h>

#define CACHE_FOLDER CPU_FOLDER "/cpu%d/cache/index%d"

struct pmukit_error *machine_caches(struct machine *machine, int cpu, struct cpu_caches *caches)
{
	*caches = (struct cpu_caches){ 0 };
	if (machine->caches && cpu_list_has(&machine->topology.online, cpu))
		*caches = machine->caches[cpu];
	for (int index = 0, level;; index++) {
		const char *text;

		TRY(machine_read(machine, &text, CACHE_FOLDER "/level", cpu, index));
		if (!text || !parse_int(text, &level))
			return NULL;
		TRY(machine_read(machine, &text, CACHE_FOLDER "/shared_cpu_list", cpu, index));
		if (!text || level < 1 || level > MAX_CACHE_LEVEL || caches->levels & BIT(level))
			continue;
		caches->levels |= BIT(level);
		caches->first_cpu[level] = (int)strtol(text, NULL, 10);
	}
}

struct pmukit_error *machine_set_topology(struct machine *machine, const struct cpu_place *places,
                                          const struct cpu_caches *caches, size_t count)
{
	int *cpus = ARENA_NEW(&machine->arena, int, count);

	TRY_ALLOC(cpus);
	for (size_t cpu = 0; cpu < count; cpu++)
		cpus[cpu] = (int)cpu;
	machine->topology.online = (struct cpu_list){ cpus, count };
	machine->topology.present_count = count;
	machine->topology.places = places;
	machine->caches = caches;
	return NULL;
}
