/* One thread's counters and regions. Only that thread changes them; any may copy the sums. */
#pragma once

#include "regions/plan.h"
#include <stdatomic.h>

#define MAX_REGIONS 4096
#define MAX_REGION_DEPTH 128
#define REGION_BUCKETS 512

struct region_sum {
	_Atomic uint64_t value, enabled, running;
};

struct region {
	/* These never change once `next` of the region before leads here. */
	char *name;
	struct region *parent;
	size_t number; /* From 1, in order of first use. The root, which is never counted, is 0. */
	unsigned depth;
	size_t path_length;

	struct region *_Atomic next;
	struct region *latest_child, *next_in_bucket;
	struct reading *start; /* By counter, while it is open. */
	bool started_directly;

	atomic_uint sequence; /* Odd while what follows is changing. */
	_Atomic uint64_t calls, direct_calls;
	struct region_sum sums[]; /* By counter. */
};

struct region_thread {
	const struct region_plan *plan;
	int id;
	struct counter_set counters;
	struct region *root, *innermost, *newest;
	struct region **buckets; /* By parent and name. NULL once the thread has ended. */
	struct reading *now;
	const char **obstacles; /* By counter: why this thread could not open it, or NULL. */
};

/* Starts counters for the calling thread. Free `thread` also after a failure. */
MUST_CHECK struct pmukit_error *region_thread_open(struct region_thread *thread,
                                                   const struct region_plan *plan);
/* Gives the counters back, and keeps the sums. */
void region_thread_close(struct region_thread *thread);
void region_thread_free(struct region_thread *thread);

MUST_CHECK struct pmukit_error *region_thread_begin(struct region_thread *thread, const char *name);
MUST_CHECK struct pmukit_error *region_thread_end(struct region_thread *thread, const char *name);

struct region_calls {
	uint64_t all, direct;
};

/* From any thread: the sums of whole calls, one for each of `count` counters. */
struct region_calls region_copy_sums(const struct region *region, struct reading *sums,
                                     size_t count);
