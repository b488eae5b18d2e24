#include "model/memory_events.h"

#include "model/family.h"
#include <string.h>

/* One way to sample memory. A PMU takes the first for which it has an event. */
static const struct recipe {
	enum arch arch;
	const char *pmu;                   /* NULL for any core PMU. */
	const char *loads, *stores, *both; /* Names of events. */
	const char *load_leader;           /* Used where the PMU has it. */
	const char *stand_in_for; /* The recipe needs a PMU with this name, if approximate. */
	bool is_precise;
	const char *caveat;
} recipes[] = {
	{ .arch = ARCH_X86,
	  .loads = "mem-loads",
	  .stores = "mem-stores",
	  .load_leader = "mem-loads-aux",
	  .is_precise = true },
	{ .arch = ARCH_X86, .pmu = "ibs_op", .both = "" },
	{ .arch = ARCH_POWERPC, .both = "mem_access" },
	{ .arch = ARCH_POWERPC, .loads = "mem-loads", .stores = "mem-stores" },
	{ .arch = ARCH_POWERPC,
	  .both = "PM_MRK_GRP_CMPL",
	  .stand_in_for = "mem-loads",
	  .caveat = "the kernel publishes no mem_access, and PM_MRK_GRP_CMPL marks instructions of "
	            "every kind, so only some samples have an address" },
};

struct search {
	struct platform *platform;
	const struct event_source *source;
	struct memory_event_vector *events;
};

static struct pmukit_error *has_event(const struct search *search, const char *name,
                                      bool approximate, bool *present)
{
	AUTO_VECTOR struct named_event_vector found = { 0 };

	*present = name && !*name;
	if (!name || !*name)
		return NULL;
	TRY(platform_find_events(search->platform, search->source, name, &found));
	*present = found.count && (*found.items->approximation != '\0') == approximate;
	return NULL;
}

/* Two events that both need the one counter of level 3 would each sample half of the time. */
static const char *precision_of(const struct search *search, const struct recipe *recipe,
                                const char *name)
{
	const struct cpu_family *family = search->source->family;

	if (!recipe->is_precise)
		return "";
	return name == recipe->stores && family && family->shares_most_precise_counter ? "pp" : "P";
}

static struct pmukit_error *offer(const struct search *search, const struct recipe *recipe,
                                  const char *name)
{
	bool present, has_leader;
	bool only_loads = name == recipe->loads;

	TRY(has_event(search, name, false, &present));
	if (!present)
		return NULL;
	TRY(has_event(search, only_loads ? recipe->load_leader : NULL, false, &has_leader));
	TRY(pmu_load(search->source->pmu));
	return vector_push(
		search->events,
		(struct memory_event){ .source = search->source,
	                               .name = name,
	                               .leader = has_leader ? recipe->load_leader : NULL,
	                               .samples_loads = name != recipe->stores,
	                               .samples_stores = !only_loads,
	                               .precision = precision_of(search, recipe, name),
	                               .has_latency = name != recipe->stores &&
	                                              pmu_find_format(search->source->pmu, "ldlat"),
	                               .can_filter = pmu_find_format(search->source->pmu, "swfilt"),
	                               .caveat = recipe->caveat });
}

static struct pmukit_error *follow(const struct search *search, const struct recipe *recipe)
{
	const struct pmu *pmu = search->source->pmu;
	bool applies = recipe->pmu ? strcmp(recipe->pmu, pmu->name) == 0 : pmu->is_core;

	if (applies && recipe->stand_in_for)
		TRY(has_event(search, recipe->stand_in_for, true, &applies));
	if (!applies)
		return NULL;
	TRY(offer(search, recipe, recipe->loads));
	TRY(offer(search, recipe, recipe->stores));
	return offer(search, recipe, recipe->both);
}

struct pmukit_error *memory_events_find(struct platform *platform,
                                        struct memory_event_vector *events)
{
	const struct cpu_identity *identity;
	const struct source_vector *sources;

	TRY(machine_identity(platform_machine(platform), &identity));
	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources) {
		struct search search = { platform, source, events };
		size_t earlier = events->count;

		if (source->pmu->is_offline)
			continue;
		array_for_each(recipe, recipes)
			if (recipe->arch == identity->arch && events->count == earlier)
				TRY(follow(&search, recipe));
	}
	return NULL;
}

const char *memory_events_absence(enum arch arch)
{
	if (arch == ARCH_S390)
		return "IBM Z has no event that samples data addresses";
	if (arch == ARCH_ARM64)
		return "Arm samples data addresses only through SPE, which pmukit does not record";
	return NULL;
}

bool memory_events_hide_hitm(enum arch arch, const char *cpu_id)
{
	const struct known_cpu *cpu = cpu_id ? known_cpu_by_id(arch, cpu_id, NULL) : NULL;

	return cpu && cpu->cores[0]->hides_hitm;
}
