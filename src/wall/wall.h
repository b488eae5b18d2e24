/*
 * A profile of wall-clock time: every nanosecond of each thread's life, by state and stack. The
 * spans are exact. Where a span has no stack of its own, it borrows one: see thread_time.h.
 */
#pragma once

#include "profile/named_stacks.h"

struct wall_options {
	bool by_waker;
	/* Threads that ran for less of their lives, in percent, are left out. */
	double least_busy;
};

#define USUAL_LEAST_BUSY 0.1

/* How long a thread waited for a CPU, in nanoseconds. */
struct run_queue_delay {
	const char *comm;
	int32_t pid, tid;
	uint64_t waits, total, percentile_99, worst;
};

/* Zero it. It points into the analysis. */
struct wall_summary {
	VECTOR(struct run_queue_delay) delays; /* The largest total first. */
	bool has_wake_ups; /* If not, the wait for a CPU after one counts as blocked. */
	struct arena arena;
};

void wall_summary_free(struct wall_summary *summary);

/* Whether it is from `record --off-cpu`. */
bool recording_has_thread_states(const struct recording_header *header);
/* True of some of perf's recordings too. */
bool recording_has_wall_time(const struct recording_header *header);

/* As named_stacks_read(), with one event whose periods are nanoseconds. */
MUST_CHECK struct pmukit_error *wall_read(struct named_stacks *named, struct wall_summary *summary,
                                          struct analysis *analysis, const struct filter *filter,
                                          const struct stack_options *stacks,
                                          const struct wall_options *options,
                                          struct notices *notices);
