/* The distinct stacks that the filters keep, by name. Every view of a profile starts from these. */
#pragma once

#include "profile/filter.h"
#include "profile/places.h"

enum profile_detail {
	PROFILE_FLAT,     /* One frame: where the sample was taken. */
	PROFILE_TOTALS,   /* One frame, the same for all: no code is looked up. */
	PROFILE_STACKS,   /* That frame, then its callers. */
	PROFILE_BRANCHES, /* Two frames, source and target. Each branch record counts as a sample of
	                     period 1. */
};

/* What is not told apart makes for fewer stacks. */
struct profile_options {
	enum profile_detail detail;
	bool merges_threads; /* Stacks have no pid or tid. Filters on them still work. */
	/* Callers in no mapping are one frame. Without frame pointers most stacks end in such a
	 * stray word, and each word makes its stack distinct. */
	bool merges_strays;
	bool by_cpu;
	bool is_wall_time;  /* See wall/wall.h. */
	uint64_t time_step; /* If not 0, stacks are kept apart by slices this long. */
	/* If set, stacks are kept apart by the number that it gives a sample, in place of 0. */
	struct pmukit_error *(*trace_of)(void *context, const struct sample *sample,
	                                 const struct task_view *task, uint32_t *trace);
	void *trace_context;
	unsigned threads; /* 1 keeps the reading on the caller's. The counts never depend on it. */
};

#define UNKNOWN_CGROUP "[unknown]"
#define WALL_TIME_EVENT "wall-time"

/* What a stack of wall time was doing. All but the tid are names' ids. */
struct named_wait {
	uint32_t state, waker, waker_stack;
	int32_t waker_tid;
	bool is_off_cpu;
};

struct named_stack {
	uint64_t samples, period;
	uint64_t time;
	uint32_t comm, cgroup, core; /* Names' ids. A snapshot leaves `core` 0. */
	int32_t pid, tid, cpu;
	uint32_t own_site;     /* Where the samples were taken. */
	uint32_t first, depth; /* In `sites`: innermost first; for a branch, source and target. */
	uint32_t wait;         /* In `waits`, if there are any. */
	uint32_t trace;
	uint16_t event;
	bool mispredicted;
};

struct weight {
	uint64_t samples, period;
};

struct event_total {
	const char *name;
	struct weight kept;
	struct weight whole; /* Within the span of time and the CPUs, before the other filters. */
	uint32_t first_stack, stack_count;
};

/* Zero it. It points into the analysis. Stacks are by event, and otherwise in any order. */
struct named_stacks {
	VECTOR(struct event_total) events;
	VECTOR(struct named_stack) stacks;
	VECTOR(uint32_t) sites;
	VECTOR(struct named_wait) waits; /* Only for wall time. */
	VECTOR(uint32_t)
	labels; /* Only for memory accesses: ACCESS_KEY_COUNT ids for each stack. */
	VECTOR(uint32_t) parents; /* Only for that key: a name's id for each stack. */
	/* Only for tracepoints' keys. For each trace, the names' ids of its line and its fields. */
	VECTOR(uint32_t) trace_values;
	const char *const *trace_field_names;
	size_t trace_field_count;
	struct place_table places;
	/* Samples with a stack in user code, and those of them whose callers look lost. */
	uint64_t user_stacks, broken_stacks;
};

struct stack_options {
	struct profile_options counting;
	struct naming_options naming;
	unsigned most_frames; /* 0 means all. */
};

/* A snapshot of the whole recording: see profile.h. */
MUST_CHECK struct pmukit_error *named_stacks_read(struct named_stacks *named,
                                                  struct analysis *analysis,
                                                  const struct filter *filter,
                                                  const struct stack_options *options);
void named_stacks_free(struct named_stacks *named);

/* The name of its state, if the stack is of time off a CPU; otherwise NULL. */
static inline const char *off_cpu_state(const struct named_stacks *named,
                                        const struct named_stack *stack)
{
	const struct named_wait *wait =
		named->waits.count ? &named->waits.items[stack->wait] : NULL;

	return wait && wait->is_off_cpu ? name_of_id(&named->places, wait->state) : NULL;
}

/* For vector_for_each(). */
struct stack_span {
	const struct named_stack *items;
	size_t count;
};

static inline struct stack_span stacks_of_event(const struct named_stacks *named,
                                                const struct event_total *event)
{
	return (struct stack_span){ event->stack_count ? &named->stacks.items[event->first_stack]
		                                       : NULL,
		                    event->stack_count };
}

static inline void weight_add(struct weight *sum, uint64_t samples, uint64_t period)
{
	sum->samples += samples;
	sum->period += period;
}
