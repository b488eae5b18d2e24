/* What a scrape returns, as the lines of each family. */
#pragma once

#include "output/openmetrics.h"

enum scrape_family {
	FAMILY_EVENTS,
	FAMILY_SECONDS,
	FAMILY_JOULES,
	FAMILY_BYTES,
	FAMILY_LEVEL,
	FAMILY_ENABLED,
	FAMILY_RUNNING,
	FAMILY_COVERAGE,
	FAMILY_STATUS,
	FAMILY_METRIC,
	FAMILY_METRIC_COVERAGE,
	FAMILY_METRIC_STATUS,
	FAMILY_WINDOW,
	FAMILY_CPUS,
	FAMILY_SKIPPED_CGROUPS,
	FAMILY_COUNT,
};

/* Zero-initialise it. */
struct scrape {
	struct text samples[FAMILY_COUNT];
};

void scrape_free(struct scrape *scrape);
/* `labels` may be NULL. */
void scrape_add(struct scrape *scrape, enum scrape_family family, const struct text *labels,
                double value);
MUST_CHECK struct pmukit_error *scrape_check(const struct scrape *scrape);
void scrape_render(const struct scrape *scrape, enum exposition_format format, struct text *body);
