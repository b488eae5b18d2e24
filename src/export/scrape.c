#include "export/scrape.h"

static const struct sample_family families[FAMILY_COUNT] = {
	[FAMILY_EVENTS] = { "pmukit_events", true, NULL, "Events, scaled for multiplexing." },
	[FAMILY_SECONDS] = { "pmukit_event_time_seconds", true, "seconds",
	                     "Events that measure time." },
	[FAMILY_JOULES] = { "pmukit_event_energy_joules", true, "joules",
	                    "Events that measure energy." },
	[FAMILY_BYTES] = { "pmukit_event_data_bytes", true, "bytes", "Events that measure data." },
	[FAMILY_LEVEL] = { "pmukit_event_level", false, NULL, "Events that read a level." },
	[FAMILY_ENABLED] = { "pmukit_event_enabled_seconds", true, "seconds",
	                     "CPU time for which the event was to be counted." },
	[FAMILY_RUNNING] = { "pmukit_event_running_seconds", true, "seconds",
	                     "CPU time for which the event had a counter." },
	[FAMILY_COVERAGE] = { "pmukit_event_coverage_ratio", false, "ratio",
	                      "Running time over enabled time in the window." },
	[FAMILY_STATUS] = { "pmukit_event_status", false, NULL,
	                    "How the event was counted in the window, or why it was not." },
	[FAMILY_METRIC] = { "pmukit_metric_value", false, NULL, "The metric over the window." },
	[FAMILY_METRIC_COVERAGE] = { "pmukit_metric_coverage_ratio", false, "ratio",
	                             "The least coverage among the metric's events." },
	[FAMILY_METRIC_STATUS] = { "pmukit_metric_status", false, NULL,
	                           "How the metric was measured, or why it has no value." },
	[FAMILY_WINDOW] = { "pmukit_window_seconds", false, "seconds",
	                    "The length of a full window." },
	[FAMILY_CPUS] = { "pmukit_cpus", false, NULL, "CPUs that are online." },
	[FAMILY_SKIPPED_CGROUPS] = { "pmukit_skipped_cgroups", false, NULL,
	                             "Cgroups that match and are not counted." },
};

void scrape_free(struct scrape *scrape)
{
	array_for_each(samples, scrape->samples)
		text_free(samples);
}

void scrape_add(struct scrape *scrape, enum scrape_family family, const struct text *labels,
                double value)
{
	openmetrics_add_sample(&scrape->samples[family], &families[family],
	                       labels ? labels : &(struct text){ 0 }, value);
}

struct pmukit_error *scrape_check(const struct scrape *scrape)
{
	array_for_each(samples, scrape->samples)
		TRY(text_check(samples));
	return NULL;
}

void scrape_render(const struct scrape *scrape, enum exposition_format format, struct text *body)
{
	openmetrics_render(body, format, families, scrape->samples, FAMILY_COUNT);
}
