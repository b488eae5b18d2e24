/* A list of events, opened on a target. One that cannot be counted says why and stops no other. */
#pragma once

#include "count/reading.h"
#include "count/target.h"

/* One event in one place. */
struct counter_slot {
	struct counter_place place;
	int fd;                            /* -1 if it is unavailable or the thread has ended. */
	struct perf_event_mmap_page *page; /* NULL unless it is mapped. */
	struct reading latest, origin;     /* The running totals now, and at the last reset. */
	struct count count;                /* From the one to the other. */
};

struct counter {
	const struct event *event;
	struct perf_event_attr attr;       /* As opened, after any fallback. */
	VECTOR(struct counter_slot) slots; /* None for a tool event. */
	const struct counter *leader;      /* NULL unless another starts and stops it. */
	const struct counter *clock;       /* If it is pinned: how long it should have run. */
	const char *obstacle;              /* NULL, or why it is unavailable: cause, then fix. */
	const char *note;      /* NULL, or what its backend wants known about its count. */
	int refusal;           /* The errno behind the obstacle, or 0. */
	bool misfit;           /* The kernel took it alone, but not in its group. */
	bool lost_pin;         /* For some of the time, or for good. */
	bool on_one_core_type; /* Its PMU is one of a hybrid CPU's. */
	bool lacks_core_time;  /* See counter_set_scale(). */
};

/* What one read() gives. */
struct counter_group {
	struct counter *leader;
	struct counter_slot **slots; /* The leader's first. */
	size_t count;
	bool is_mapped;
};

struct core_kind {
	const struct event_source *source;
	const struct counter *clock; /* NULL, or one slot for each task and each of its CPUs. */
	size_t group_count;
	double share; /* Working space. */
};

/* Zero-initialise it. The events must outlive it. */
struct counter_set {
	VECTOR(struct counter) counters; /* One for each event, in the list's order. */
	/* Software events that never lose their turn, and whose times others are held against. */
	VECTOR(struct counter) clocks;
	VECTOR(struct core_kind) core_types;
	VECTOR(struct counter_group) groups; /* Clocks, then software events, then hardware. */
	size_t clock_groups;
	uint64_t *buffer; /* For a group's read(). */
	struct arena arena;
};

struct counter_options {
	bool inherit;
	bool enable_on_exec; /* Applies to counters on the workload. */
	bool reads_groups;   /* One read() for each group. With `inherit`, it needs Linux 4.13. */
	bool maps_pages;     /* For the counter instruction, on the calling thread. */
	bool has_clocks;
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
/* Opens on other threads what `model` could open. It reads no files, and has no clocks. */
MUST_CHECK struct pmukit_error *counter_set_open_like(struct counter_set *set,
                                                      const struct counter_set *model,
                                                      const struct place_vector *places,
                                                      bool maps_pages);
/* Gives the counters back, and keeps the last counts. */
void counter_set_close(struct counter_set *set);
void counter_set_free(struct counter_set *set);

/* Starts the counters that the workload's exec will not start. */
MUST_CHECK struct pmukit_error *counter_set_start(struct counter_set *set);
MUST_CHECK struct pmukit_error *counter_set_enable(struct counter_set *set, bool enabled);

/* Sets each slot's `latest`. Pages may be used only by the thread that mapped them. */
MUST_CHECK struct pmukit_error *counter_set_fetch(struct counter_set *set, bool uses_pages);
/* The same for one group. `*directly` is cleared if that took a system call. */
MUST_CHECK struct pmukit_error *counter_group_fetch(struct counter_set *set,
                                                    const struct counter_group *group,
                                                    bool uses_pages, bool *directly);
/*
 * Sets each slot's count from its readings.
 *
 * On a hybrid CPU a task's counter also stands still while the task is on another kind of core,
 * and that time must not be extrapolated. So all counts of one kind of core are scaled to the time
 * that the task spent there, which keeps their ratios right. Clocks measure that time. Without
 * them it is estimated if every kind has a counter, and else that of the longest count is taken.
 */
void counter_set_scale(struct counter_set *set);
/* Counts anew from the latest readings. */
void counter_set_reset(struct counter_set *set);
/* All three: sets each slot's count to what happened since the last read. */
MUST_CHECK struct pmukit_error *counter_set_read(struct counter_set *set);

/* Its kind of core has none of the target's CPUs, and another kind counts the same selector. */
bool counter_is_for_other_cpus(const struct counter_set *set, const struct counter *counter);
/* Why a count of this counter has no value, or NULL if it has one. */
const char *counter_explain(const struct counter *counter, const struct count *count);
