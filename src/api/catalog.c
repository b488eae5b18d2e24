#include "api/handles.h"
#include "metric/metric.h"

struct pmukit_catalog {
	VECTOR(struct pmukit_catalog_entry) entries;
	struct arena arena;
};

DEFINE_AUTO_POINTER(pmukit_catalog_free, struct pmukit_catalog)

static struct pmukit_error *add_entry(struct pmukit_catalog *catalog, const char *name,
                                      const char *pmu, const char *description)
{
	struct pmukit_catalog_entry entry;

	TRY_ALLOC(entry.name = arena_string(&catalog->arena, name));
	TRY_ALLOC(entry.pmu = arena_string(&catalog->arena, pmu));
	TRY_ALLOC(entry.description = arena_string(&catalog->arena, description));
	return vector_push(&catalog->entries, entry);
}

static struct pmukit_error *add_events(struct platform *platform, struct pmukit_catalog *catalog)
{
	AUTO_VECTOR struct named_event_vector events = { 0 };
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources) {
		events.count = 0;
		TRY(platform_list_events(platform, source, &events));
		vector_for_each(event, &events)
			TRY(add_entry(catalog, event->name, source->pmu->name, event->description));
	}
	return NULL;
}

static struct pmukit_error *add_metrics(struct platform *platform, struct pmukit_catalog *catalog)
{
	AUTO(event_list_free) struct event_list events = { 0 };
	AUTO(metric_list_free) struct metric_list selected = { 0 };
	struct metric_options options;

	TRY(metric_options_of(platform, &options));
	TRY(metric_select(&selected, platform, &options, "all", &events));
	vector_for_each(metric, &selected.metrics)
		TRY(add_entry(catalog, metric->name, metric->pmu, metric->description));
	return NULL;
}

static struct pmukit_error *add_cpus(struct platform *platform, struct pmukit_catalog *catalog)
{
	AUTO_VECTOR struct catalog_model_vector models = { 0 };
	struct catalog *compiled;

	TRY(platform_catalog(platform, &compiled));
	TRY(catalog_models(compiled, &models));
	vector_for_each(model, &models)
		TRY(add_entry(catalog, catalog_model_name(*model), "",
		              arch_name(catalog_model_arch(*model))));
	return NULL;
}

static struct pmukit_error *collect(struct pmukit_machine *machine,
                                    struct pmukit_error *(*add)(struct platform *,
                                                                struct pmukit_catalog *),
                                    struct pmukit_catalog **catalog)
{
	AUTO_POINTER(pmukit_catalog_free) struct pmukit_catalog *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	TRY(add(platform_of(machine), made));
	*catalog = TAKE(made);
	return NULL;
}

struct pmukit_error *pmukit_catalog_events(struct pmukit_machine *machine,
                                           struct pmukit_catalog **catalog)
{
	return collect(machine, add_events, catalog);
}

struct pmukit_error *pmukit_catalog_metrics(struct pmukit_machine *machine,
                                            struct pmukit_catalog **catalog)
{
	return collect(machine, add_metrics, catalog);
}

struct pmukit_error *pmukit_catalog_cpus(struct pmukit_machine *machine,
                                         struct pmukit_catalog **catalog)
{
	return collect(machine, add_cpus, catalog);
}

void pmukit_catalog_free(struct pmukit_catalog *catalog)
{
	if (!catalog)
		return;
	vector_free(&catalog->entries);
	arena_free(&catalog->arena);
	free(catalog);
}

const struct pmukit_catalog_entry *pmukit_catalog_entry_at(const struct pmukit_catalog *catalog,
                                                           size_t index)
{
	return index < catalog->entries.count ? &catalog->entries.items[index] : NULL;
}
