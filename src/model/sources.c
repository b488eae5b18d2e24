/* Joins each PMU with its family and its model, and models the PMUs that sysfs does not show. */
#include "model/describe.h"
#include "model/platform_state.h"
#include <string.h>

/* What pmukit knows of one core type. Every member may be NULL. */
struct core_kind {
	const struct core_type *type;
	const struct catalog_model *model;
	const struct known_cpu *cpu;
};

struct kind_vector VECTOR_OF(struct core_kind);

static struct pmukit_error *find_kinds(struct platform *platform, struct kind_vector *kinds)
{
	const struct cpu_identity *identity = platform->identity;

	/* A CPU that is not identified still has its architecture's usual PMU. */
	for (size_t i = 0; i < MAX(identity->core_types.count, 1); i++) {
		struct core_kind kind = { 0 };

		if (i < identity->core_types.count)
			kind.type = &identity->core_types.items[i];
		TRY(platform_model_of(platform, kind.type, &kind.model));
		kind.cpu = known_cpu_by_id(identity->arch, kind.type ? kind.type->cpu_id : NULL,
		                           kind.model ? catalog_model_name(kind.model) : NULL);
		TRY(vector_push(kinds, kind));
	}
	return NULL;
}

static struct pmukit_error *add_source(struct platform *platform, struct event_source source,
                                       struct source_state state)
{
	if (source.family)
		TRY(describe_core(platform->machine, source.family, source.pmu));
	TRY(vector_push(&platform->states, state));
	return vector_push(&platform->sources, source);
}

static bool runs_on(const struct pmu *pmu, const struct core_type *type)
{
	if (!type || !type->cpus.count || !pmu->cpus.count)
		return true;
	for (size_t i = 0; i < type->cpus.count; i++) {
		if (cpu_list_has(&pmu->cpus, type->cpus.items[i]))
			return true;
	}
	return false;
}

static struct pmukit_error *add_real_core(struct platform *platform,
                                          const struct kind_vector *kinds, struct pmu *pmu)
{
	struct event_source source = { .pmu = pmu };
	const struct known_cpu *cpu = kinds->items[0].cpu;
	bool first = true;

	vector_for_each(kind, kinds) {
		if (!runs_on(pmu, kind->type))
			continue;
		/* On a PMU that spans models, a vendor's code would mean different things. */
		source.model = first || source.model == kind->model ? kind->model : NULL;
		cpu = kind->cpu;
		first = false;
	}
	source.family = known_cpu_core(cpu, pmu->name);
	/* A hybrid model shows a plain "cpu" to older kernels and guests: take its big core. */
	if (cpu && (cpu->cores[0]->pmu_name_varies ||
	            (!source.family && cpu->cores[1] && !strcmp(pmu->name, "cpu"))))
		source.family = cpu->cores[0];
	return add_source(platform, source, (struct source_state){ 0 });
}

static bool has_name(const struct string_vector *names, const char *name)
{
	vector_for_each(known, names) {
		if (strcmp(*known, name) == 0)
			return true;
	}
	return false;
}

/* Fills an empty vector with the PMUs that a model's events name. */
static struct pmukit_error *find_named_pmus(const struct catalog_model *model,
                                            struct string_vector *names)
{
	AUTO_VECTOR struct catalog_event_vector events = { 0 };
	AUTO(intern_table_free) struct intern_table seen = { 0 };

	if (model)
		TRY(catalog_events(model, &events));
	vector_for_each(event, &events) {
		uint32_t id;

		if (!*event->pmu)
			continue;
		TRY(intern_add(&seen, event->pmu, strlen(event->pmu), &id));
		if (id == MAX_PMUS)
			return error_new(PMUKIT_LIMIT,
			                 "the events of %s name more than the limit of %d PMUs",
			                 catalog_model_name(model), MAX_PMUS);
		if (id == names->count)
			TRY(vector_push(names, event->pmu));
	}
	return NULL;
}

static struct pmukit_error *model_cores(struct platform *platform, const struct kind_vector *kinds,
                                        const struct core_kind *kind)
{
	AUTO_VECTOR struct string_vector named = { 0 };
	const struct known_cpu *cpu = kind->cpu;

	if (cpu->hybrid) {
		TRY(find_named_pmus(kind->model, &named));
		if (has_name(&named, cpu->hybrid->cores[0]->pmu_name))
			cpu = cpu->hybrid;
	}
	for (size_t i = 0; i < MAX_CORE_KINDS && cpu->cores[i]; i++) {
		struct event_source source = { .family = cpu->cores[i], .model = kind->model };
		const char *name = source.family->pmu_name;

		if (kinds->count > 1)
			TRY_ALLOC(name = arena_printf(machine_arena(platform->machine), "%s_%td",
			                              name, kind - kinds->items));
		TRY(machine_add_pmu(platform->machine, name, source.family->pmu_type, &source.pmu));
		source.pmu->is_core = true;
		if (kinds->count > 1)
			source.pmu->cpus = kind->type->cpus;
		TRY(add_source(platform, source, (struct source_state){ 0 }));
	}
	return NULL;
}

static struct pmukit_error *model_unit(struct platform *platform, const struct core_kind *kind,
                                       const char *catalog_pmu)
{
	struct event_source source = { .model = kind->model };
	struct source_state state = { .catalog_pmu = catalog_pmu };
	char *name = arena_string(machine_arena(platform->machine), catalog_pmu);

	TRY_ALLOC(name);
	/* A comma marks where real names have numbers, and would end the name in an event list. */
	for (char *comma = name; (comma = strchr(comma, ','));)
		*comma = '_';
	state.unit = known_cpu_unit(kind->cpu, name);
	TRY(machine_add_pmu(platform->machine, name, PMU_TYPE_UNKNOWN, &source.pmu));
	source.pmu->is_core = false;
	source.pmu->system_wide_only = true;
	if (state.unit)
		TRY(describe_unit(state.unit, source.pmu));
	return add_source(platform, source, state);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct pmukit_error *add_present_units(const struct family_unit *units,
                                              struct string_vector *names)
{
	for (EACH_WITH(unit, units, name)) {
		if (unit->always_present && !has_name(names, unit->name))
			TRY(vector_push(names, unit->name));
	}
	return NULL;
}

static struct pmukit_error *model_units(struct platform *platform, const struct core_kind *kind)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(find_named_pmus(kind->model, &names));
	if (kind->cpu) {
		TRY(add_present_units(kind->cpu->units, &names));
		TRY(add_present_units(kind->cpu->meters, &names));
	}
	vector_sort(&names, compare_names);
	vector_for_each(name, &names) {
		if (!known_cpu_core(kind->cpu, *name))
			TRY(model_unit(platform, kind, *name));
	}
	return NULL;
}

static struct pmukit_error *add_cores(struct platform *platform, const struct kind_vector *kinds,
                                      const struct pmu_vector *pmus)
{
	vector_for_each(pmu, pmus) {
		if ((*pmu)->is_core)
			TRY(add_real_core(platform, kinds, *pmu));
	}
	if (platform->sources.count)
		return NULL;
	vector_for_each(kind, kinds) {
		if (kind->cpu)
			TRY(model_cores(platform, kinds, kind));
	}
	return NULL;
}

static struct pmukit_error *load_sources(struct platform *platform)
{
	AUTO_VECTOR struct kind_vector kinds = { 0 };
	AUTO_VECTOR struct pmu_vector real = { 0 };
	const struct pmu_vector *pmus;

	platform->sources.count = platform->states.count = 0;
	TRY(machine_identity(platform->machine, &platform->identity));
	TRY(find_kinds(platform, &kinds));
	/* The machine's own vector grows with each modelled PMU. */
	TRY(machine_pmus(platform->machine, &pmus));
	vector_for_each(pmu, pmus) {
		if (!(*pmu)->is_modelled)
			TRY(vector_push(&real, *pmu));
	}
	TRY(add_cores(platform, &kinds, &real));

	const struct core_kind *first = kinds.items;

	vector_for_each(pmu, &real) {
		if (!(*pmu)->is_core)
			TRY(add_source(platform, (struct event_source){ *pmu, NULL, first->model },
			               (struct source_state){
					       .unit = known_cpu_unit(first->cpu, (*pmu)->name) }));
	}
	if (!real.count && !machine_is_live(platform->machine))
		TRY(model_units(platform, first));
	return NULL;
}

struct pmukit_error *platform_sources(struct platform *platform,
                                      const struct source_vector **sources)
{
	if (!platform->has_sources) {
		TRY(load_sources(platform));
		platform->has_sources = true;
	}
	*sources = &platform->sources;
	return NULL;
}
