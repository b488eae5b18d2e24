/* Messages for names that mean nothing here. */
#include "base/suggest.h"
#include "event/builtin.h"
#include "event/resolve.h"

static struct pmukit_error *offer_portable_names(struct suggestions *nearest, struct arena *arena)
{
	for (const struct builtin_event *event = builtin_events; event->name; event++) {
		suggestions_offer(nearest, event->name);
		if (*event->alias)
			suggestions_offer(nearest, event->alias);
	}
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (unsigned i = 0; i < PERF_COUNT_HW_CACHE_OP_MAX * 2; i++) {
			AUTO_TEXT struct text name = { 0 };

			if (!cache_event_name(cache_event_config(cache, i / 2, i % 2), &name))
				continue;

			const char *kept = arena_string(arena, text_string(&name));

			TRY_ALLOC(kept);
			suggestions_offer(nearest, kept);
		}
	}
	return NULL;
}

static bool has_vendor_events(const struct source_vector *sources)
{
	vector_for_each(source, sources)
		if (source->model)
			return true;
	return false;
}

/* The PMU that the catalog puts the event on, or NULL. */
static const char *vendor_pmu(const struct source_vector *sources, const char *name)
{
	vector_for_each(source, sources) {
		struct catalog_event event;
		size_t position = 0;

		if (source->model &&
		    catalog_next_event_named(source->model, name, &position, &event) && *event.pmu)
			return event.pmu;
	}
	return NULL;
}

static struct pmukit_error *offer_event_names(struct platform *platform,
                                              const struct event_source *only,
                                              struct suggestions *nearest, struct arena *arena)
{
	const struct string_vector *names, *previous = NULL;
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	if (!only || only->pmu->is_core)
		TRY(offer_portable_names(nearest, arena));
	vector_for_each(source, sources) {
		if (only && source != only)
			continue;
		TRY(platform_event_names(platform, source, &names));
		/* The instances of a unit follow each other, and have the same names. */
		for (size_t i = 0; i < names->count; i++)
			if (!previous || i >= previous->count ||
			    previous->items[i] != names->items[i])
				suggestions_offer(nearest, names->items[i]);
		previous = names;
	}
	return NULL;
}

struct pmukit_error *error_unknown_event(const struct resolver *resolver,
                                         const struct event_source *only, const char *name)
{
	struct platform *platform = resolver->platform;
	AUTO_ARENA struct arena arena = { 0 };
	struct suggestions nearest = { .typed = name };
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));

	const char *missing_pmu = only ? NULL : vendor_pmu(sources, name);

	if (missing_pmu)
		return error_new(PMUKIT_NOT_FOUND,
		                 "%s needs PMU %s, which this kernel does not show (its driver is "
		                 "not loaded, "
		                 "or a hypervisor or firmware hides it); list and encode know it "
		                 "with --cpu %s",
		                 name, missing_pmu, platform_name(platform));
	if (!resolver->list->omits_suggestions)
		TRY(offer_event_names(platform, only, &nearest, &arena));
	if (!only)
		return suggestions_append(
			&nearest,
			error_new(PMUKIT_NOT_FOUND, "unknown event '%s' on %s%s", name,
		                  platform_name(platform),
		                  has_vendor_events(sources)
		                          ? ""
		                          : ", for which the catalog has no vendor events"));
	vector_for_each(format, &only->pmu->formats)
		suggestions_offer(&nearest, format->name);
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_NOT_FOUND, "PMU %s has no event or term '%s'",
	                                    only->pmu->name, name));
}

struct pmukit_error *error_unknown_pmu(struct platform *platform, const char *name)
{
	struct suggestions nearest = { .typed = name };
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources)
		suggestions_offer(&nearest, source->pmu->name);
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_NOT_FOUND, "unknown PMU or event '%s' on %s",
	                                    name, platform_name(platform)));
}
