#include "api/handles.h"

#include "plan/plan.h"

struct pmukit_error *pmukit_machine_open(const struct pmukit_machine_options *options,
                                         struct pmukit_machine **machine)
{
	struct pmukit_machine_options known;
	struct platform *platform;

	TRY(options_copy(&known, sizeof(known), options));
	TRY(platform_open(&(struct platform_options){ .sysroot = known.sysroot, .cpu = known.cpu },
	                  &platform));
	*machine = (struct pmukit_machine *)platform;
	return NULL;
}

void pmukit_machine_free(struct pmukit_machine *machine)
{
	if (machine)
		platform_free(platform_of(machine));
}

const char *pmukit_machine_name(struct pmukit_machine *machine)
{
	return platform_name(platform_of(machine));
}

struct pmukit_pmus {
	size_t count;
	struct pmukit_pmu items[];
};

static struct pmukit_error *describe_pmu(struct platform *platform,
                                         const struct event_source *source,
                                         const struct rule_options *options,
                                         struct pmukit_pmu *shown)
{
	static const int no_cpus[1];
	const struct pmu *pmu = source->pmu;
	struct pmu_rules rules;

	TRY(pmu_load(source->pmu));
	TRY(pmu_rules_prepare(platform, source, options, &rules));
	*shown = (struct pmukit_pmu){
		.name = pmu->name,
		.type = pmu->type == PMU_TYPE_UNKNOWN ? -1 : (int64_t)pmu->type,
		.is_core = pmu->is_core,
		.is_present = !pmu->is_modelled,
		.counts_tasks = !pmu->system_wide_only,
		.cpus = pmu->cpus.count   ? pmu->cpus.items
		        : pmu->is_offline ? no_cpus
		                          : NULL,
		.cpu_count = pmu->cpus.count,
		.counter_count = rules.description ? rules.counter_count : 0,
	};
	return NULL;
}

struct pmukit_error *pmukit_machine_pmus(struct pmukit_machine *machine, struct pmukit_pmus **pmus)
{
	struct platform *platform = platform_of(machine);
	const struct source_vector *sources;
	struct rule_options options;

	TRY(platform_sources(platform, &sources));
	TRY(rule_options_detect(platform, &options));

	AUTO_FREE struct pmukit_pmus *made =
		calloc(1, sizeof(*made) + sources->count * sizeof(*made->items));

	TRY_ALLOC(made);
	vector_for_each(source, sources)
		TRY(describe_pmu(platform, source, &options, &made->items[made->count++]));
	*pmus = TAKE(made);
	return NULL;
}

void pmukit_pmus_free(struct pmukit_pmus *pmus)
{
	free(pmus);
}

const struct pmukit_pmu *pmukit_pmus_at(const struct pmukit_pmus *pmus, size_t index)
{
	return index < pmus->count ? &pmus->items[index] : NULL;
}
