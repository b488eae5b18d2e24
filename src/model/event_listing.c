/* All the events of a PMU: the catalog's and its own aliases, each name once. */
#include "base/scan.h"
#include "model/platform_state.h"

static struct pmukit_error *events_of_model(struct platform *platform,
                                            const struct catalog_model *model,
                                            const struct catalog_event_vector **events)
{
	AUTO_VECTOR struct catalog_event_vector read = { 0 };

	vector_for_each(listed, &platform->listed_models) {
		*events = &listed->events;
		if (listed->model == model)
			return NULL;
	}
	if (model)
		TRY(catalog_events(model, &read));
	TRY(vector_push(&platform->listed_models, (struct model_events){ model, read }));
	read = (struct catalog_event_vector){ 0 };
	*events = &vector_last(&platform->listed_models)->events;
	return NULL;
}

static struct pmukit_error *add_names(struct platform *platform, const struct catalog_model *model,
                                      const struct event_source *source,
                                      struct string_vector *names)
{
	const struct catalog_event_vector *events;
	bool belongs = false;

	TRY(events_of_model(platform, model, &events));
	vector_for_each(event, events) {
		/* A unit's events are mostly adjacent, and the catalog shares their strings. */
		if (event == events->items || event->pmu != event[-1].pmu ||
		    event->compat != event[-1].compat)
			belongs = platform_event_belongs_on(platform, model, event, source);
		if (belongs)
			TRY(vector_push(names, event->name));
	}
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return name_compare(*(const char *const *)a, *(const char *const *)b);
}

struct pmukit_error *platform_event_names(struct platform *platform,
                                          const struct event_source *source,
                                          const struct string_vector **names)
{
	struct source_state *state = source_state(platform, source);
	struct string_vector *all = &state->names;
	size_t kept = 0;

	*names = all;
	if (state->has_names)
		return NULL;
	all->count = 0;
	TRY(platform_prepare_source(platform, source));
	TRY(add_names(platform, source->model, source, all));
	if (!source->pmu->is_core)
		TRY(add_names(platform, platform->system_model, source, all));
	vector_for_each(alias, &source->pmu->aliases)
		TRY(vector_push(all, alias->name));
	vector_sort(all, compare_names);
	vector_for_each(name, all)
		if (!kept || !name_equal(all->items[kept - 1], *name))
			all->items[kept++] = *name;
	all->count = kept;
	state->has_names = true;
	return NULL;
}

struct pmukit_error *platform_list_events(struct platform *platform,
                                          const struct event_source *source,
                                          struct named_event_vector *events)
{
	const struct string_vector *names;

	TRY(platform_event_names(platform, source, &names));
	vector_for_each(name, names)
		TRY(platform_find_events(platform, source, *name, events));
	return NULL;
}
