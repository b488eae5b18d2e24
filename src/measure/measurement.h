/*
 * The counting engine. A measurement settles what to count, where, and in which groups. A pass
 * (measure/pass.h) counts it, and results (measure/results.h) are its values.
 */
#pragma once

#include "count/filter.h"
#include "count/schedule.h"
#include "measure/backend.h"
#include "metric/metric.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_CORE,
	AGGREGATE_CLUSTER,
	AGGREGATE_CACHE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATE_THREAD,
	AGGREGATION_COUNT,
};

/* Which of the events that one name stands for share a row. */
enum row_merging {
	MERGE_INSTANCES, /* Those of an uncore unit, but not kinds of core. */
	MERGE_NONE_AND_LABEL,
	MERGE_NONE,
	MERGE_ALL,
};

/* One -G. It takes the events since the last one, or all the rest if there are none. */
struct cgroup_option {
	const char *names;
	size_t lists_before; /* How many of the options' event lists. */
};

/* Zero gives stat's events on a workload, without its children. The strings are borrowed. */
struct measure_options {
	const struct backend *backend; /* NULL for the kernel. */
	struct string_vector events, metrics;
	struct trace_filters filters;
	const char *core_kind; /* The only one to count on, for events that name no PMU. */
	int detail, topdown_level;
	bool no_default_events;
	bool offers_topdown; /* Level 1 joins the default events where that takes no multiplexing.
	                      */
	bool all_user, all_kernel;

	struct target_options target;
	VECTOR(struct cgroup_option) cgroups;
	bool inherit, as_typed, rerun;
	bool runs_command;   /* As stat does: a reason may then name its options. */
	bool is_for_program; /* It reads its own counters: often, and clocks in nanoseconds. */

	enum aggregation aggregation;
	int cache_level; /* For AGGREGATE_CACHE. 0 is the last. */
	enum row_merging merging;
	enum {
		SHOW_NAMED_AND_METRICS_EVENTS, /* But not those of a tree, which they would bury. */
		SHOW_NAMED_EVENTS,
		SHOW_ALL_EVENTS,
	} shown;
};

void measure_options_free(struct measure_options *options);

static inline bool measure_has_metrics(const struct measure_options *options)
{
	return options->metrics.count || options->topdown_level;
}

/* Zero-initialise it. */
struct measurement {
	const struct measure_options *options;
	const struct backend *backend;
	struct platform *platform;
	struct target target;
	struct event_list events;
	size_t named_selectors; /* The first of the list's are those of `options->events`. */
	size_t shown_count;     /* The first of the list's events have rows. */
	struct string_vector conditions; /* By selector, NULL for no filter. It may end early. */
	uint64_t skipped_cores; /* Bit n: the platform's source n is not `options->core_kind`. */
	struct metric_list metrics;
	struct schedule schedule;
	VECTOR(size_t *) operands_of; /* By metric: the instance of each of its events. */
};

/* The options must outlive it. */
MUST_CHECK struct pmukit_error *measurement_plan(struct measurement *measurement,
                                                 const struct measure_options *options);
/* Leaves it zeroed. */
void measurement_free(struct measurement *measurement);
