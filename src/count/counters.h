/* A list of events, opened on a target. One that cannot be counted says why and stops no other. */
#pragma once

#include "count/reading.h"
#include "count/target.h"

/* One event in one place. */
struct counter_slot {
	struct counter_place place;
	int fd;                /* -1 if the counter is unavailable or the thread has ended. */
	struct reading latest; /* The kernel's running totals. */
	struct count count;    /* Between the last two reads. */
};

struct counter {
	const struct event *event;
	struct perf_event_attr attr;       /* As opened, after any fallback. */
	VECTOR(struct counter_slot) slots; /* None for a tool event. */
	const char *obstacle;              /* NULL, or why it is unavailable: cause, then fix. */
	int refusal;                       /* The errno behind the obstacle, or 0. */
	bool misfit;                       /* The kernel took it alone, but not in its group. */
	bool follows;                      /* Its group's leader starts and stops it. */
	bool on_one_core_type;             /* Its PMU is one of a hybrid CPU's. */
	bool left_unscaled;                /* See counter_set_read(). */
};

/* Zero-initialise it. The events must outlive it. */
struct counter_set {
	VECTOR(struct counter) counters; /* One for each event, in the list's order. */
	size_t core_type_count;
	struct arena arena;
};

struct counter_options {
	bool inherit;
	bool enable_on_exec; /* Applies to counters on the workload. */
};

/* Finds each event's places and obstacles. A set that is never opened reads as never run. */
MUST_CHECK struct pmukit_error *counter_set_prepare(struct counter_set *set,
                                                    const struct event_list *list,
                                                    struct platform *platform,
                                                    const struct target *target);
/* Opens the groups that the events' `leader` fields give, stopped. */
MUST_CHECK struct pmukit_error *counter_set_open(struct counter_set *set,
                                                 const struct target *target,
                                                 struct counter_options options);
/* In place of opening, when the call itself would be fatal: denies every counter. */
void counter_set_deny(struct counter_set *set, const char *reason);
/* Gives the counters back, and keeps the last counts. */
void counter_set_close(struct counter_set *set);
void counter_set_free(struct counter_set *set);

/* Starts the counters that the workload's exec will not start. */
MUST_CHECK struct pmukit_error *counter_set_start(const struct counter_set *set);
MUST_CHECK struct pmukit_error *counter_set_enable(struct counter_set *set, bool enabled);

/*
 * Sets each slot's count to what happened since the last read.
 *
 * On a hybrid CPU a task's counter also stands still while the task is on another kind of core,
 * and that time must not be extrapolated. If the selector has a counter on every kind, only the
 * time when none of them ran is; otherwise the count is left unscaled.
 */
MUST_CHECK struct pmukit_error *counter_set_read(struct counter_set *set);

/* Why a count of this counter has no value, or NULL if it has one. */
const char *counter_explain(const struct counter *counter, const struct count *count);
