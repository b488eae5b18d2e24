#include "api/handles.h"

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

static struct pmukit_pmu describe_pmu(const struct pmu *pmu)
{
	static const int no_cpus[1];

	return (struct pmukit_pmu){
		.name = pmu->name,
		.type = pmu->type == PMU_TYPE_UNKNOWN ? -1 : (int64_t)pmu->type,
		.is_core = pmu->is_core,
		.is_present = !pmu->is_modelled,
		.counts_tasks = !pmu->system_wide_only,
		.cpus = pmu->cpus.count   ? pmu->cpus.items
		        : pmu->is_offline ? no_cpus
		                          : NULL,
		.cpu_count = pmu->cpus.count,
	};
}

struct pmukit_error *pmukit_machine_pmus(struct pmukit_machine *machine, struct pmukit_pmus **pmus)
{
	struct platform *platform = platform_of(machine);
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));

	AUTO_FREE struct pmukit_pmus *made =
		calloc(1, sizeof(*made) + sources->count * sizeof(*made->items));

	TRY_ALLOC(made);
	vector_for_each(source, sources) {
		TRY(pmu_load(source->pmu));
		made->items[made->count++] = describe_pmu(source->pmu);
	}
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
