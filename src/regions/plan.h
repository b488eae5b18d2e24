/* What every thread of a program counts. It is settled once, so threads never touch the machine. */
#pragma once

#include "measure/pass.h"

/* Zero-initialise it. It must not move. */
struct region_plan {
	struct measure_options options;
	struct measurement measurement;
	struct pass model; /* Opened once and closed, which leaves the attrs and obstacles. */
	struct index_vector wall_clocks; /* The counters that are duration_time. */
	bool maps_pages;
};

/* Either list may be NULL. The flags are those of struct pmukit_regions_options. */
MUST_CHECK struct pmukit_error *region_plan_make(struct region_plan *plan, const char *events,
                                                 const char *metrics, uint64_t flags);
void region_plan_free(struct region_plan *plan);
