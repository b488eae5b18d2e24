/*
 * Events by name. A PMU's aliases are laid over the catalog's events: for a name in both, the alias
 * gives the encoding and the catalog the rest.
 */
#include "base/scan.h"
#include "model/platform_state.h"
#include <limits.h>
#include <string.h>

static const struct family_alias *find_note(const struct event_source *source,
                                            const struct source_state *state, const char *name)
{
	if (source->family)
		return family_find_alias(source->family, name);
	for (EACH_WITH(alias, state->unit ? state->unit->aliases : NULL, name)) {
		if (name_equal(alias->name, name))
			return alias;
	}
	return NULL;
}

struct pmukit_error *platform_prepare_source(struct platform *platform,
                                             const struct event_source *source)
{
	struct source_state *state = source_state(platform, source);
	struct pmu *pmu = source->pmu;
	const struct family_alias **notes;

	if (state->notes)
		return NULL;
	if (!pmu->is_core && platform->catalog) {
		TRY(catalog_system_model(platform->catalog, platform->identity->arch,
		                         &platform->system_model));
		/* For the identifier, which system events are matched against. */
		if (platform->system_model)
			TRY(pmu_load(pmu));
	}
	TRY(pmu_load_aliases(pmu));
	TRY_ALLOC(notes = ARENA_NEW(pmu->arena, const struct family_alias *, pmu->aliases.count));
	for (size_t i = 0; i < pmu->aliases.count; i++)
		notes[i] = find_note(source, state, pmu->aliases.items[i].name);
	state->notes = notes;
	return NULL;
}

/* An alias is a file in sysfs, so a longer name is none. Returns the length, or 0 for that. */
static size_t lower_name(const char *name, char lower[NAME_MAX])
{
	size_t length = 0;

	for (; name[length]; length++) {
		if (length == NAME_MAX)
			return 0;
		lower[length] = ascii_lower(name[length]);
	}
	return length;
}

static struct pmukit_error *index_alias(struct platform *platform,
                                        const struct event_source *source,
                                        const struct pmu_alias *alias)
{
	struct alias_link *link = ARENA_NEW(source->pmu->arena, struct alias_link, 1);
	char lower[NAME_MAX];
	size_t length = lower_name(alias->name, lower);
	uint32_t id;

	TRY_ALLOC(link);
	TRY(intern_add(&platform->alias_names, lower, length, &id));
	if (id == platform->alias_chains.count)
		TRY(vector_push(&platform->alias_chains, NULL));
	*link = (struct alias_link){ source, alias, platform->alias_chains.items[id] };
	platform->alias_chains.items[id] = link;
	return NULL;
}

static struct pmukit_error *remember_model(struct platform *platform,
                                           const struct catalog_model *model)
{
	vector_for_each(known, &platform->models) {
		if (*known == model)
			return NULL;
	}
	return model ? vector_push(&platform->models, model) : NULL;
}

static struct pmukit_error *build_index(struct platform *platform)
{
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	/* Backwards, so that each chain is in the sources' order. */
	for (size_t i = sources->count; i-- > 0;) {
		const struct event_source *source = &sources->items[i];

		TRY(platform_prepare_source(platform, source));
		TRY(remember_model(platform, source->model));
		vector_for_each(alias, &source->pmu->aliases)
			TRY(index_alias(platform, source, alias));
	}
	TRY(remember_model(platform, platform->system_model));
	platform->has_index = true;
	return NULL;
}

bool platform_event_belongs_on(const struct platform *platform, const struct catalog_model *model,
                               const struct catalog_event *event, const struct event_source *source)
{
	const struct pmu *pmu = source->pmu;

	if (pmu->is_core)
		return model == source->model &&
		       (!*event->pmu || strcmp(event->pmu, pmu->name) == 0 ||
		        (source->family && strcmp(event->pmu, source->family->pmu_name) == 0));
	if (!*event->pmu || (model != source->model && model != platform->system_model))
		return false;
	if (pmu->is_modelled)
		return model == source->model &&
		       strcmp(event->pmu, source_state(platform, source)->catalog_pmu) == 0;
	return catalog_event_is_on(event, pmu->name, pmu->identifier);
}

static struct pmukit_error *add_vendor_event(const struct event_source *source,
                                             const struct catalog_event *vendor,
                                             struct named_event_vector *events)
{
	TRY(vector_reserve(events, events->count + 1));

	struct named_event *event = &events->items[events->count++];

	event->source = source;
	event->name = vendor->name;
	event->terms = event->approximation = "";
	event->has_vendor = true;
	event->vendor = *vendor;
	family_choose_offcore_register(source->family, &event->vendor);
	event->description = vendor->description;
	event->scale = vendor->scale;
	event->unit = vendor->unit;
	event->per_package = vendor->per_package;
	event->snapshot = false;
	return NULL;
}

static void apply_alias(const struct platform *platform, const struct pmu_alias *alias,
                        struct named_event *event)
{
	const struct event_source *source = event->source;
	const struct family_alias *note =
		source_state(platform, source)->notes[alias - source->pmu->aliases.items];

	event->terms = alias->terms;
	if (alias->scale != 1 || *alias->unit) {
		event->scale = alias->scale;
		event->unit = alias->unit;
	}
	event->per_package |= alias->per_package;
	event->snapshot = alias->snapshot;
	if (note && !*event->description)
		event->description = note->description;
	if (note && note->approximation)
		event->approximation = note->approximation;
}

static struct pmukit_error *add_alias_event(const struct platform *platform,
                                            const struct event_source *source,
                                            const struct pmu_alias *alias,
                                            struct named_event_vector *events)
{
	TRY(vector_reserve(events, events->count + 1));
	events->items[events->count++] = (struct named_event){
		.source = source,
		.name = alias->name,
		.vendor = { .name = "",
		            .pmu = "",
		            .compat = "",
		            .topic = "",
		            .description = "",
		            .long_description = "",
		            .errata = "",
		            .scale = 1,
		            .unit = "" },
		.description = "",
		.approximation = "",
		.scale = 1,
		.unit = "",
	};
	apply_alias(platform, alias, vector_last(events));
	return NULL;
}

/* One look-up by name. Its results are those in `found` from `start` on. */
struct search {
	const struct platform *platform;
	const char *name;
	const struct event_source *first, *end;
	struct named_event_vector *found;
	size_t start;
};

static struct named_event *result_for(const struct search *search,
                                      const struct event_source *source)
{
	for (size_t i = search->start; i < search->found->count; i++) {
		if (search->found->items[i].source == source)
			return &search->found->items[i];
	}
	return NULL;
}

static struct pmukit_error *search_model(const struct search *search,
                                         const struct catalog_model *model)
{
	struct catalog_event event;
	size_t position = 0;

	while (model && catalog_next_event_named(model, search->name, &position, &event)) {
		bool on_core = !*event.pmu;

		for (const struct event_source *source = search->first; source < search->end;
		     source++) {
			if (on_core && !source->pmu->is_core)
				break;
			if (platform_event_belongs_on(search->platform, model, &event, source) &&
			    !result_for(search, source)) {
				TRY(add_vendor_event(source, &event, search->found));
				on_core = source->pmu->is_core;
			}
		}
	}
	return NULL;
}

static struct pmukit_error *lay_alias_over(const struct search *search,
                                           const struct event_source *source,
                                           const struct pmu_alias *alias)
{
	struct named_event *event = result_for(search, source);

	if (!event)
		return add_alias_event(search->platform, source, alias, search->found);
	apply_alias(search->platform, alias, event);
	return NULL;
}

static struct pmukit_error *search_all(const struct search *search)
{
	const struct platform *platform = search->platform;
	struct named_event_vector *found = search->found;
	char lower[NAME_MAX];
	size_t length = lower_name(search->name, lower);
	uint32_t id;

	vector_for_each(model, &platform->models)
		TRY(search_model(search, *model));
	if (length && intern_find(&platform->alias_names, lower, length, &id)) {
		for (const struct alias_link *link = platform->alias_chains.items[id]; link;
		     link = link->next)
			TRY(lay_alias_over(search, link->source, link->alias));
	}
	/* An insertion sort, as the results are nearly always in order and qsort() allocates. */
	for (size_t i = search->start + 1; i < found->count; i++) {
		for (struct named_event *event = &found->items[i];
		     event > &found->items[search->start] && event[-1].source > event->source;
		     event--) {
			struct named_event moved = *event;

			*event = event[-1];
			event[-1] = moved;
		}
	}
	return NULL;
}

struct pmukit_error *platform_find_events(struct platform *platform,
                                          const struct event_source *only, const char *name,
                                          struct named_event_vector *found)
{
	struct search search = { platform, name, only, only, found, found->count };

	if (!only) {
		if (!platform->has_index)
			TRY(build_index(platform));
		if (!platform->sources.count)
			return NULL;
		search.first = platform->sources.items;
		search.end = search.first + platform->sources.count;
		return search_all(&search);
	}
	search.end++;
	TRY(platform_prepare_source(platform, only));
	TRY(search_model(&search, only->model));
	if (!only->pmu->is_core)
		TRY(search_model(&search, platform->system_model));

	const struct pmu_alias *alias = pmu_find_alias(only->pmu, name);

	return alias ? lay_alias_over(&search, only, alias) : NULL;
}
