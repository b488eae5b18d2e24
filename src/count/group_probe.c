#include "count/group_probe.h"

#include <sched.h>

struct affinity {
	cpu_set_t original;
	bool changed;
};

static void affinity_restore(struct affinity *affinity)
{
	if (affinity->changed)
		sched_setaffinity(0, sizeof(affinity->original), &affinity->original);
}

/* A hybrid CPU's counter runs only on its own kind of core. False if the thread cannot go there. */
static bool move_to_counters(const struct counter_set *set, struct affinity *affinity)
{
	vector_for_each(counter, &set->counters) {
		if (!counter->on_one_core_type)
			continue;

		const struct cpu_list *cpus = &counter->event->source->pmu->cpus;
		cpu_set_t wanted;

		CPU_ZERO(&wanted);
		for (size_t i = 0; i < cpus->count; i++)
			CPU_SET(cpus->items[i], &wanted);
		affinity->changed =
			!sched_getaffinity(0, sizeof(affinity->original), &affinity->original) &&
			!sched_setaffinity(0, sizeof(wanted), &wanted);
		return affinity->changed;
	}
	return true;
}

static bool waited_in_vain(const struct counter_set *set)
{
	vector_for_each(counter, &set->counters)
		vector_for_each(slot, &counter->slots)
			if (slot->latest.enabled && !slot->latest.running)
				return true;
	return false;
}

struct pmukit_error *group_probe_run(const struct event_list *group, struct platform *platform,
                                     enum group_probe *outcome)
{
	const struct target self = { .kind = TARGET_WORKLOAD,
		                     .machine = platform_machine(platform) };
	AUTO(affinity_restore) struct affinity affinity = { 0 };
	AUTO(counter_set_free) struct counter_set set = { 0 };

	TRY(counter_set_prepare(&set, group, platform, &self));
	TRY(counter_set_open(&set, &self, (struct counter_options){ 0 }));
	*outcome = GROUP_PROBE_NOTHING_OPENED;
	vector_for_each(counter, &set.counters) {
		if (counter->misfit) {
			*outcome = GROUP_PROBE_REFUSED;
			return NULL;
		}
		if (counter->slots.count && !counter->obstacle)
			*outcome = GROUP_PROBE_PASSED;
	}
	if (*outcome != GROUP_PROBE_PASSED || !move_to_counters(&set, &affinity))
		return NULL;
	TRY(counter_set_start(&set));
	TRY(counter_set_read(&set));
	if (waited_in_vain(&set))
		*outcome = GROUP_PROBE_NEVER_RAN;
	return NULL;
}
