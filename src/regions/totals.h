/* The threads' sums, merged by region and made into values that say what they are. */
#pragma once

#include "base/intern.h"
#include "regions/thread.h"
#include <pmukit/regions.h>

struct region_total {
	struct pmukit_region_total shown; /* First, so that either pointer gives the other. */
	struct pmukit_region_value *events, *metrics;
	size_t event_count, metric_count;
	VECTOR(struct region_total *) threads, children;
	struct count *counts;   /* By counter. */
	const char **obstacles; /* By counter: one that a thread met, or NULL. */
};

/* Zero-initialise it. */
struct pmukit_regions_totals {
	VECTOR(struct region_total *) sums;    /* By id in `places`. */
	VECTOR(struct region_total *) ordered; /* Each before those nested in it. */
	struct intern_table places;            /* A parent's id and a name. */
	struct intern_table strings;
	struct pass view; /* A copy of the plan's, into which each total is put in turn. */
	struct arena arena;
};

MUST_CHECK struct pmukit_error *region_totals_add(struct pmukit_regions_totals *totals,
                                                  const struct region_thread *thread);
/* After the last thread. This evaluates the plan's metrics, which one thread may do at a time. */
MUST_CHECK struct pmukit_error *region_totals_finish(struct pmukit_regions_totals *totals,
                                                     const struct region_plan *plan);
void region_totals_free(struct pmukit_regions_totals *totals);
