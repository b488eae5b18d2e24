/* Uprobes on a linked allocator, whose hits become the records that the preloaded library makes. */
#pragma once

#include "base/notice.h"
#include "heap/linked.h"
#include "heap/tracker.h"
#include "machine/machine.h"
#include "record/ring.h"

/* Zero it. */
struct heap_probes {
	struct linked_allocator allocator;
	VECTOR(int) fds;
	VECTOR(struct ring) rings;
	struct intern_table ids;
	VECTOR(uint32_t) probe_of_id; /* Twice the function's index, and 1 more for its return. */
	struct text records;

	VECTOR(struct probe_hit) hits; /* In time order from `next_hit` on. */
	size_t next_hit;
	struct intern_table tids;
	VECTOR(struct probe_hit) calls; /* For each thread, the outermost that has not returned. */
	uint64_t loss_time; /* The earliest time after which hits may be missing, or 0. */
	uint64_t drain_time;
};

/* It does nothing unless the command has its own allocator. If it cannot probe, a notice says why.
 */
MUST_CHECK struct pmukit_error *heap_probes_open(struct heap_probes *probes, const char *command,
                                                 struct machine *machine, struct notices *notices);
void heap_probes_free(struct heap_probes *probes);

MUST_CHECK struct pmukit_error *heap_probes_drain(struct heap_probes *probes,
                                                  struct heap_tracker *tracker);
/* UINT64_MAX if there is none. */
uint64_t heap_probes_next_time(const struct heap_probes *probes);
MUST_CHECK struct pmukit_error *heap_probes_apply_next(struct heap_probes *probes,
                                                       struct heap_tracker *tracker);
