/* The one evaluator of metrics. Counts reach it from live rows or from a saved run. */
#pragma once

#include "count/reading.h"
#include "metric/metric.h"
#include <pmukit/value.h>

static inline bool value_exists(const struct pmukit_value *value)
{
	return value->status == PMUKIT_MEASURED || value->status == PMUKIT_SCALED ||
	       value->status == PMUKIT_SIMULATED;
}

static inline enum pmukit_status status_of_count(enum count_status status)
{
	return status == COUNT_MEASURED    ? PMUKIT_MEASURED
	       : status == COUNT_SCALED    ? PMUKIT_SCALED
	       : status == COUNT_NEVER_RAN ? PMUKIT_NEVER_RAN
	                                   : PMUKIT_UNAVAILABLE;
}

/* What a formula needs to know of a count. */
struct operand_count {
	enum count_status status;
	double value; /* Scaled for multiplexing, but not to the event's unit. Times are
	                 nanoseconds. */
	double coverage;
	const char *reason; /* For COUNT_UNAVAILABLE; may be NULL. */
};

/* The counts of one stretch of time in one place. */
struct count_source {
	/* Gives the sum over the operand's PMUs. */
	struct operand_count (*read)(void *context, const struct operand *operand);
	void *context;
	bool covers_sockets; /* It is not of a task, a cgroup or a part of a socket. */
	bool is_simulated;
	double seconds; /* NaN if it is not known. */
};

/*
 * The arena gets the reason. If that is an operand's, `*cause` is set to the operand's own, which
 * lets all that share it share one notice; otherwise to the whole reason.
 */
MUST_CHECK struct pmukit_error *metric_measure(const struct metric *metric,
                                               const struct count_source *source,
                                               struct arena *arena, struct pmukit_value *value,
                                               const char **cause);
