/* One opening of a measurement's counters: all of them, or with `rerun` those of one run. */
#pragma once

#include "measure/measurement.h"
#include <sys/resource.h>

/* Zero-initialise it. Times are nanoseconds. */
struct pass {
	const struct backend *backend;
	struct counter_set counters;
	bool is_counting;
	uint64_t elapsed;    /* With counting on, from the last reset to `updated_at`. */
	uint64_t updated_at; /* On the monotonic clock. */
	/* The caller sets the rest. */
	bool has_usage; /* The counts cover the whole life of a workload. */
	struct rusage usage;
	bool is_skipped, cpus_have_changed;
};

/* A pass that is prepared and never opened reads as never run. */
MUST_CHECK struct pmukit_error *pass_prepare(struct pass *pass,
                                             const struct measurement *measurement, size_t index,
                                             const struct target *target);
/* Leaves the counters stopped. */
MUST_CHECK struct pmukit_error *pass_open(struct pass *pass, const struct measurement *measurement,
                                          const struct target *target,
                                          struct counter_options options);
/* Leaves it zeroed. */
void pass_free(struct pass *pass);

/* The first start, which leaves to the workload's exec the counters that it will start. */
MUST_CHECK struct pmukit_error *pass_start(struct pass *pass);
MUST_CHECK struct pmukit_error *pass_enable(struct pass *pass, bool enabled);
/* Brings `elapsed` up to date. */
void pass_tick(struct pass *pass);
/* Sets the counts and `elapsed` to what happened since the last reset. */
MUST_CHECK struct pmukit_error *pass_read(struct pass *pass);
/* Counts anew from the last read. */
void pass_reset(struct pass *pass);

/* NULL if a counter is open. Otherwise one that is not, by preference one that was denied. */
const struct counter *pass_find_culprit(const struct pass *pass);
ERROR_RESULT struct pmukit_error *error_cannot_count(const struct counter *counter);
