#include "base/file.h"
#include "model/cpu_choice.h"
#include "model/platform_state.h"

/* As platform_catalog(), but `platform->catalog` just stays NULL if none is installed. */
static struct pmukit_error *try_catalog(struct platform *platform)
{
	struct catalog *catalog;
	struct pmukit_error *error = platform_catalog(platform, &catalog);

	if (!error || !error_is_missing_file(error))
		return error;
	pmukit_error_free(error);
	return NULL;
}

static struct pmukit_error *model_cpu(struct platform *platform, const char *name)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cpu_choice choice;

	TRY(try_catalog(platform));
	TRY(cpu_choose(platform->catalog, name, &arena, &choice));
	platform->chosen_model = choice.model;
	TRY(machine_create(choice.arch, choice.cpu_id, &platform->machine));
	return NULL;
}

struct pmukit_error *platform_open(const struct platform_options *options,
                                   struct platform **platform)
{
	if (options->cpu && options->sysroot)
		return error_new(
			PMUKIT_INVALID,
			"--cpu and --sysroot each choose a machine; give only one of them");

	AUTO_POINTER(platform_free) struct platform *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	if (options->cpu)
		TRY(model_cpu(opened, options->cpu));
	else
		TRY(machine_open(options->sysroot, &opened->machine));
	*platform = TAKE(opened);
	return NULL;
}

void platform_free(struct platform *platform)
{
	if (!platform)
		return;
	vector_free(&platform->models);
	vector_free(&platform->alias_chains);
	intern_table_free(&platform->alias_names);
	vector_for_each(listed, &platform->listed_models)
		vector_free(&listed->events);
	vector_free(&platform->listed_models);
	vector_for_each(state, &platform->states)
		vector_free(&state->names);
	vector_free(&platform->states);
	vector_free(&platform->sources);
	if (platform->catalog)
		catalog_free(platform->catalog);
	if (platform->machine)
		machine_free(platform->machine);
	free(platform);
}

struct machine *platform_machine(struct platform *platform)
{
	return platform->machine;
}

struct pmukit_error *platform_catalog(struct platform *platform, struct catalog **catalog)
{
	if (!platform->catalog)
		TRY(catalog_open(&platform->catalog));
	*catalog = platform->catalog;
	return NULL;
}

struct pmukit_error *platform_model_of(struct platform *platform, const struct core_type *core_type,
                                       const struct catalog_model **model)
{
	const struct cpu_identity *identity;

	*model = platform->chosen_model;
	if (*model || !core_type)
		return NULL;
	TRY(machine_identity(platform->machine, &identity));
	TRY(try_catalog(platform));
	if (!platform->catalog)
		return NULL;
	return catalog_model_for_cpu(platform->catalog, identity->arch, core_type->cpu_id, model);
}

static struct pmukit_error *find_name(struct platform *platform, const char **name)
{
	const struct cpu_identity *identity;
	const struct catalog_model *model;

	TRY(machine_identity(platform->machine, &identity));
	const struct core_type *core_type =
		identity->core_types.count ? identity->core_types.items : NULL;

	if (core_type)
		*name = core_type->cpu_id;
	TRY(platform_model_of(platform, core_type, &model));
	if (model) {
		*name = catalog_model_name(model);
	} else if (core_type) {
		const struct known_cpu *cpu =
			known_cpu_by_id(identity->arch, core_type->cpu_id, NULL);

		if (cpu && cpu->name)
			*name = cpu->name;
	}
	return NULL;
}

const char *platform_name(struct platform *platform)
{
	if (!platform->name) {
		platform->name = "this machine";
		pmukit_error_free(find_name(platform, &platform->name));
	}
	return platform->name;
}
