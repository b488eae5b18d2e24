/*
 * What --off-cpu adds to a recording. Switch records give the exact spans. Samples at a switch and
 * at a wake-up give stacks, where they are allowed, and are thinned in a storm. A thread that stays
 * blocked without one is looked up in /proc.
 */
#pragma once

#include "record/existing.h"
#include "record/samplers.h"

/* Zero it. */
struct off_cpu {
	const struct written_events *events;
	bool samples_switches;
	bool is_paused;
	size_t wake_ups_plus_one; /* That event's place, which that of wakers' stacks follows. */
	uint64_t
		wakers_paid_until; /* Each waker's stack costs time. In debt, their event is off. */
	bool wakers_are_off;
	size_t woken_offset; /* Of the thread's id in a wake-up's data; 0 unless others' must be
	                        dropped. */
	uint64_t state_event_id;
	size_t state_event;
	const struct unwind_abi *abi; /* NULL if this architecture's stacks cannot be unwound. */

	struct intern_table tids;
	VECTOR(struct watched_thread) threads; /* By interned tid. */
	size_t ended_threads, next_thread;
	uint64_t last_look, denied_threads;
	struct blocked_thread *scratch;
	struct synthesis made; /* For the recorder to write. */
};

/* How often blocked threads are looked for. */
#define OFF_CPU_STEP_MS 5

void off_cpu_free(struct off_cpu *off_cpu);

/* Refuses what does not go with it, and sets its defaults. */
MUST_CHECK struct pmukit_error *off_cpu_settle(struct record_settings *settings);
/* Appends those of the scheduler's events that this user may sample. */
MUST_CHECK struct pmukit_error *
off_cpu_choose_events(struct off_cpu *off_cpu, const struct record_settings *settings,
                      struct platform *platform, struct event_list *list, struct notices *notices);
/* After record_build_attrs(). */
MUST_CHECK struct pmukit_error *off_cpu_complete_attrs(struct off_cpu *off_cpu,
                                                       struct samplers *samplers,
                                                       const struct record_settings *settings,
                                                       struct platform *platform,
                                                       struct event_list *list);
/* Once the others are open: adds the event that the states of threads are written as. */
MUST_CHECK struct pmukit_error *off_cpu_add_state_event(struct off_cpu *off_cpu,
                                                        struct machine *machine,
                                                        struct written_events *events);

struct task_and_time {
	int32_t pid, tid;
	uint64_t time;
};

/* Where those lie in a switch record, a sample at a switch or a thread's state; otherwise 0. */
size_t off_cpu_task_offset(const struct off_cpu *off_cpu, const struct perf_event_header *header);
/* The time by the recording's clock. */
uint64_t off_cpu_now(const struct off_cpu *off_cpu);

/* Follows the kernel's records, and drops the wake-ups of threads that are not recorded. */
MUST_CHECK struct pmukit_error *off_cpu_see_records(struct off_cpu *off_cpu, struct text *records);
/* Each of these adds to `made`. */
MUST_CHECK struct pmukit_error *off_cpu_describe_existing(struct off_cpu *off_cpu,
                                                          const struct target *target);
MUST_CHECK struct pmukit_error *off_cpu_describe_known(struct off_cpu *off_cpu);
MUST_CHECK struct pmukit_error *off_cpu_look(struct off_cpu *off_cpu,
                                             const struct samplers *samplers);
MUST_CHECK struct pmukit_error *off_cpu_pause(struct off_cpu *off_cpu, bool pauses);
MUST_CHECK struct pmukit_error *off_cpu_finish(struct off_cpu *off_cpu, struct notices *notices);
