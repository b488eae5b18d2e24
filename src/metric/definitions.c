#include "metric/definitions.h"

#include "base/file.h"
#include "base/scan.h"
#include "metric/text_file.h"
#include <fnmatch.h>
#include <string.h>

#define MAX_METRIC_FILE_SIZE ((size_t)1 << 20)

static const unsigned char portable_text[] = {
#include "data/portable_metrics.inc"
	0
};

struct loader {
	struct metric_definitions *definitions;
	struct platform *platform;
	enum arch arch;
	const struct source_vector *sources; /* Cores first. */
	size_t core_count;
};

static struct pmukit_error *add(struct loader *loader, struct metric_definition definition,
                                const struct event_source *core)
{
	if (core && core->pmu->is_offline)
		return NULL;
	definition.selector = definition.entry.name;
	definition.core = loader->core_count > 1 ? core : NULL;
	definition.core_number = definition.core ? core - loader->sources->items + 1 : 0;
	definition.order = loader->definitions->all.count;
	return vector_push(&loader->definitions->all, definition);
}

static bool cores_share_model(const struct loader *loader)
{
	for (size_t i = 1; i < loader->core_count; i++)
		if (loader->sources->items[i].model != loader->sources->items[0].model)
			return false;
	return true;
}

static struct pmukit_error *add_vendor_metrics(struct loader *loader,
                                               const struct event_source *core)
{
	AUTO_VECTOR struct catalog_metric_vector metrics = { 0 };
	bool shared = cores_share_model(loader);

	if (core->model)
		TRY(catalog_metrics(core->model, &metrics));
	vector_for_each(metric, &metrics) {
		struct metric_definition definition = { .entry = *metric };

		if (skip_prefix(metric->pmu, "cpu_")) {
			if (!strcmp(metric->pmu, core->pmu->name))
				TRY(add(loader, definition, core));
		} else if (!shared || core == loader->sources->items) {
			TRY(add(loader, definition, shared ? NULL : core));
		}
	}
	return NULL;
}

static struct pmukit_error *has_system_pmu(const struct loader *loader,
                                           const struct catalog_metric *metric, bool *found)
{
	const struct catalog_event wanted = { .pmu = metric->pmu, .compat = metric->compat };

	*found = false;
	for (size_t i = loader->core_count; i < loader->sources->count && !*found; i++) {
		struct pmu *pmu = loader->sources->items[i].pmu;

		TRY(pmu_load(pmu));
		*found = catalog_event_is_on(&wanted, pmu->name, pmu->identifier);
	}
	return NULL;
}

static struct pmukit_error *add_system_metrics(struct loader *loader)
{
	AUTO_VECTOR struct catalog_metric_vector metrics = { 0 };
	const struct catalog_model *model;
	struct catalog *catalog;
	bool found;

	TRY(platform_catalog(loader->platform, &catalog));
	TRY(catalog_system_model(catalog, loader->arch, &model));
	if (model)
		TRY(catalog_metrics(model, &metrics));
	vector_for_each(metric, &metrics) {
		TRY(has_system_pmu(loader, metric, &found));
		if (found)
			TRY(add(loader, (struct metric_definition){ .entry = *metric }, NULL));
	}
	return NULL;
}

static bool is_for_core(const struct loader *loader, const struct text_metric *metric,
                        const struct event_source *core)
{
	const char *model = core && core->model ? catalog_model_name(core->model)
	                                        : platform_name(loader->platform);
	const char *names[] = { model, skip_prefix(model, "cf_") ?: model, arch_name(loader->arch),
		                core ? core->pmu->name : model };

	for (size_t i = 0; i < metric->cpu_count; i++)
		array_for_each(name, names)
			if (fnmatch(metric->cpus[i], *name, FNM_CASEFOLD) == 0)
				return true;
	return !metric->cpu_count;
}

static struct pmukit_error *add_text_metrics(struct loader *loader, const char *path,
                                             const char *text, enum metric_origin origin)
{
	AUTO_VECTOR struct text_metric_vector metrics = { 0 };
	struct arena *arena = &loader->definitions->arena;

	TRY(metric_file_parse(path, text, arena, &metrics));
	vector_for_each(metric, &metrics) {
		struct metric_definition definition = { .entry = metric->entry,
			                                .origin = origin,
			                                .better = metric->better,
			                                .unavailable = metric->unavailable };

		if (origin == ORIGIN_USER)
			TRY_ALLOC(definition.place =
			                  arena_printf(arena, "%s:%zu", path, metric->line));
		for (size_t i = 0; i < MAX(loader->core_count, 1); i++) {
			const struct event_source *core =
				loader->core_count ? &loader->sources->items[i] : NULL;

			if (is_for_core(loader, metric, core))
				TRY(add(loader, definition, core));
		}
	}
	return NULL;
}

static struct pmukit_error *add_user_metrics(struct loader *loader)
{
	const char *config = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");
	AUTO_TEXT struct text path = { 0 }, contents = { 0 };

	if (config && *config)
		text_printf(&path, "%s/pmukit/metrics.txt", config);
	else if (home && *home)
		text_printf(&path, "%s/.config/pmukit/metrics.txt", home);
	else
		return NULL;
	TRY(text_check(&path));

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = file_read(path.data, MAX_METRIC_FILE_SIZE, &contents);

	if (error)
		return error_is_missing_file(error) ? NULL : TAKE(error);
	if (strlen(text_string(&contents)) != contents.length)
		return error_new(PMUKIT_INVALID, "%s holds NUL bytes: save it as UTF-8 text",
		                 path.data);
	return add_text_metrics(loader, path.data, text_string(&contents), ORIGIN_USER);
}

static int compare_definitions(const void *first, const void *second)
{
	const struct metric_definition *a = first, *b = second;

	return name_compare(a->entry.name, b->entry.name)
	               ?: COMPARE(a->core_number, b->core_number)
	               ?: COMPARE(b->order, a->order);
}

/* The index of the first definition whose name is not below `name`. */
static size_t find_first(const struct definition_vector *all, const char *name)
{
	size_t low = 0, high = all->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (name_compare(all->items[middle].entry.name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool name_is_taken(const struct definition_vector *all, const char *name)
{
	for (size_t i = find_first(all, name);
	     i < all->count && name_equal(all->items[i].entry.name, name); i++)
		if (all->items[i].origin != ORIGIN_VENDOR)
			return true;
	return false;
}

/* A text file's metric replaces an earlier one; a vendor's stays, behind its prefix. */
static struct pmukit_error *settle(struct metric_definitions *definitions)
{
	struct definition_vector *all = &definitions->all;
	size_t kept = 0;

	vector_sort(all, compare_definitions);
	vector_for_each(definition, all) {
		const struct metric_definition *later = kept ? &all->items[kept - 1] : NULL;

		if (!later || definition->origin == ORIGIN_VENDOR ||
		    later->core != definition->core ||
		    !name_equal(later->entry.name, definition->entry.name))
			all->items[kept++] = *definition;
	}
	all->count = kept;
	vector_for_each(definition, all)
		if (definition->origin == ORIGIN_VENDOR &&
		    name_is_taken(all, definition->entry.name))
			TRY_ALLOC(definition->selector =
			                  arena_printf(&definitions->arena, VENDOR_PREFIX "%s",
			                               definition->entry.name));
	return NULL;
}

struct pmukit_error *metric_definitions_load(struct metric_definitions *definitions,
                                             struct platform *platform)
{
	struct loader loader = { .definitions = definitions, .platform = platform };
	const struct cpu_identity *identity;

	TRY(machine_identity(platform_machine(platform), &identity));
	TRY(platform_sources(platform, &loader.sources));
	loader.arch = identity->arch;
	vector_for_each(source, loader.sources)
		loader.core_count += source->pmu->is_core;
	for (size_t i = 0; i < loader.core_count; i++)
		TRY(add_vendor_metrics(&loader, &loader.sources->items[i]));
	TRY(add_system_metrics(&loader));
	TRY(add_text_metrics(&loader, "portable.txt", (const char *)portable_text,
	                     ORIGIN_PORTABLE));
	TRY(add_user_metrics(&loader));
	return settle(definitions);
}

void metric_definitions_free(struct metric_definitions *definitions)
{
	vector_free(&definitions->all);
	arena_free(&definitions->arena);
}

static const char *skip_vendor_prefix(const char *name)
{
	size_t length = strlen(VENDOR_PREFIX);

	return strncasecmp(name, VENDOR_PREFIX, length) ? NULL : name + length;
}

bool definition_is_named(const struct metric_definition *definition, const char *name)
{
	const char *bare = skip_vendor_prefix(name);

	if (bare)
		return definition->origin == ORIGIN_VENDOR &&
		       name_equal(definition->entry.name, bare);
	return name_equal(definition->selector, name);
}

const struct metric_definition *definition_referred_to(const struct metric_definitions *definitions,
                                                       const struct metric_definition *user,
                                                       const char *name)
{
	const struct definition_vector *all = &definitions->all;
	const char *bare = skip_vendor_prefix(name) ?: name;

	for (size_t i = find_first(all, bare);
	     i < all->count && name_equal(all->items[i].entry.name, bare); i++) {
		const struct metric_definition *found = &all->items[i];

		if (found->core && found->core != user->core)
			continue;
		/* What a vendor's formula means does not change with the user's file. */
		if (user->origin == ORIGIN_VENDOR ? found->origin == ORIGIN_VENDOR
		                                  : definition_is_named(found, name))
			return found;
	}
	return NULL;
}

bool next_group(const char **groups, const char **group, size_t *length)
{
	*group = *groups + strspn(*groups, ";, \t");
	*length = strcspn(*group, ";,");
	*groups = *group + *length;
	while (*length && ascii_is_space((*group)[*length - 1]))
		--*length;
	return **group;
}

bool definition_is_in_group(const struct metric_definition *definition, const char *name)
{
	const char *groups = definition->entry.groups, *group;
	size_t length;

	while (next_group(&groups, &group, &length))
		if (!strncasecmp(name, group, length) && !name[length])
			return true;
	return false;
}
