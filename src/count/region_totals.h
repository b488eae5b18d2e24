/* The threads' sums, merged by region and made into values that say what they are. */
#pragma once

#include "base/intern.h"
#include "count/region_thread.h"
#include <pmukit/regions.h>

struct region_total {
	struct pmukit_region_total shown; /* First, so that either pointer gives the other. */
	struct pmukit_region_value *events, *metrics;
	size_t event_count, metric_count;
	VECTOR(struct region_total *) threads, children;
	struct count *counts; /* By counter. */
	int *refusals;        /* By counter: an errno that a thread met, or 0. */
};

/* Zero-initialise it. */
struct pmukit_regions_totals {
	VECTOR(struct region_total *) sums;    /* By id in `places`. */
	VECTOR(struct region_total *) ordered; /* Each before those nested in it. */
	struct intern_table places;            /* A parent's id and a name. */
	struct intern_table strings;
	struct arena arena;
};

MUST_CHECK struct pmukit_error *region_totals_add(struct pmukit_regions_totals *totals,
                                                  const struct region_thread *thread);
/* After the last thread. This evaluates the plan's metrics, which one thread may do at a time. */
MUST_CHECK struct pmukit_error *region_totals_finish(struct pmukit_regions_totals *totals,
                                                     const struct region_plan *plan);
void region_totals_free(struct pmukit_regions_totals *totals);

/* Fills in a total's events and metrics from its counts. */
MUST_CHECK struct pmukit_error *region_total_evaluate(struct region_total *total,
                                                      const struct region_plan *plan,
                                                      struct pmukit_regions_totals *owner);
/* One thread's count from its sums over some calls, which are by counter. */
struct count region_count(const struct counter_set *set, const struct reading *sums,
                          size_t counter);
