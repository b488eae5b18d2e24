/* What a scrape returns, as the lines of each family. */
#pragma once

#include "output/openmetrics.h"

enum family {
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
struct page {
	struct text samples[FAMILY_COUNT];
};

void page_free(struct page *page);
/* `labels` may be NULL. */
void page_add(struct page *page, enum family family, const struct text *labels, double value);
MUST_CHECK struct pmukit_error *page_check(const struct page *page);
void page_render(const struct page *page, enum exposition_format format, struct text *body);
