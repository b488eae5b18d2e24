/* Events opened to sample, and the ring buffers that they share: one for each CPU. */
#pragma once

#include "base/notice.h"
#include "perfdata/writer.h"
#include "record/ring.h"
#include "record/settings.h"

struct sampler {
	int fd;
	size_t event;
	struct counter_place place;
	uint64_t id;
	const struct event *source;
};

struct cpu_buffer {
	int cpu;
	struct ring ring;
	VECTOR(int) fds;        /* Of its samplers. The first owns the ring. */
	uint64_t reported_loss; /* By its LOST records. */
	uint64_t dropped;       /* What else the kernel had counted as lost at `checked_time`. */
	uint64_t checked_time;
	size_t ended; /* How many of them, from the first, have lost their tasks. */
};

/* Zero-initialise it. */
struct samplers {
	VECTOR(struct sampler) all; /* In the order of their events. */
	VECTOR(struct cpu_buffer) buffers;
	struct written_events events; /* As they were opened, without those that have no CPU. */
	bool needs_clock; /* Set it if the events' clock is the user's choice, and must not be
	                     dropped. */
	const struct event *cpu_wide_event; /* If set, it is opened for every task. */
	bool expects_stalls;                /* Set it for larger buffers. */
	struct arena arena;
};

MUST_CHECK struct pmukit_error *samplers_open(struct samplers *samplers,
                                              const struct event_list *list,
                                              const struct target *target, struct notices *notices);
/* With no number of pages, it takes smaller buffers if it may not lock the usual ones. */
MUST_CHECK struct pmukit_error *samplers_map(struct samplers *samplers, size_t pages,
                                             struct notices *notices);
void samplers_free(struct samplers *samplers);

enum sampler_choice {
	SAMPLERS_TRACKING, /* Those that report mappings, names and forks. */
	SAMPLERS_ALL,
};

/* Leaves out those that start by themselves when the workload does. */
MUST_CHECK struct pmukit_error *samplers_enable(const struct samplers *samplers,
                                                enum sampler_choice choice);
/* Pauses or resumes all but those that report mappings, names and forks. */
MUST_CHECK struct pmukit_error *samplers_switch(const struct samplers *samplers, bool on);
void samplers_disable(const struct samplers *samplers);
/* The records that never reached the buffer, as far as the kernel can tell (from Linux 6.0). */
uint64_t samplers_lost(const struct samplers *samplers, const struct cpu_buffer *buffer);
