/* What every thread of a program counts. It is settled once, so threads never touch the machine. */
#pragma once

#include "count/counters.h"
#include "count/schedule.h"
#include "metric/metric.h"

/* Counters that one read() gives, leader first. */
struct region_group {
	struct index_vector counters;
	bool is_direct; /* The counter instruction is worth trying. */
};

/* Zero-initialise it. */
struct region_plan {
	struct platform *platform;
	struct target target;
	struct event_list events;
	struct metric_list metrics;
	struct schedule schedule;
	struct counter_set set; /* Tried once and closed, which leaves the attrs and obstacles. */
	struct region_group software;
	VECTOR(struct region_group) hardware;
	struct index_vector wall_clocks; /* The counters that are duration_time. */
};

/* Either list may be NULL. */
MUST_CHECK struct pmukit_error *region_plan_make(struct region_plan *plan, const char *events,
                                                 const char *metrics, bool force_read);
void region_plan_free(struct region_plan *plan);
