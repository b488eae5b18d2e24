/* The distinct stacks that the filters keep, by name. Every view of a profile starts from these. */
#pragma once

#include "profile/filter.h"
#include "profile/places.h"
#include "profile/profile.h"

struct named_stack {
	uint64_t samples, period;
	uint64_t time;
	uint32_t comm; /* A name's id. */
	int32_t pid, tid, cpu;
	uint32_t own_site;     /* Where the samples were taken. */
	uint32_t first, depth; /* In `sites`: innermost first; for a branch, source and target. */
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
	struct place_table places;
	uint64_t user_stacks, broken_stacks; /* As in a profile. */
};

struct stack_options {
	struct profile_options counting; /* The filter's time and CPUs are added to these. */
	struct naming_options naming;
	unsigned most_frames; /* 0 means all. */
};

MUST_CHECK struct pmukit_error *named_stacks_read(struct named_stacks *named,
                                                  struct analysis *analysis,
                                                  const struct filter *filter,
                                                  const struct stack_options *options);
void named_stacks_free(struct named_stacks *named);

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
