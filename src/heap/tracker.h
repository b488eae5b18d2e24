/*
 * Follows the live blocks of each process, and makes log entries of those that samples touch. So
 * the log grows with the samples, not with the allocations. Give it everything in time order.
 */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "heap/blocks.h"
#include "heap/spool.h"

/* Zero it. */
struct heap_tracker {
	struct text entries; /* For the caller to write and clear. */
	uint64_t samples, unlogged_samples;

	struct intern_table serials, pids, stack_hashes;
	VECTOR(struct tracked_process) processes; /* By the id of the serial number. */
	VECTOR(uint32_t) process_of_pid;
	VECTOR(uint32_t) living;
	uint32_t latest; /* The process that was looked up last. */
	VECTOR(struct tracked_stack) stacks;
	uint32_t stacks_written;
	uint64_t time; /* Of the last entry. */
};

void heap_tracker_free(struct heap_tracker *tracker);

/* The pid of a SPOOL_BEGIN must be the one that samples have, or 0 if that is not known. */
MUST_CHECK struct pmukit_error *heap_tracker_apply(struct heap_tracker *tracker,
                                                   const struct spool_record *record);
/* The same for a record that has no serial number. It is dropped if that process has not begun. */
MUST_CHECK struct pmukit_error *heap_tracker_apply_to_pid(struct heap_tracker *tracker,
                                                          uint32_t pid, struct spool_record record);
/* Takes the values of a SPOOL_STACK, at any time before they are needed. */
MUST_CHECK struct pmukit_error *heap_tracker_add_stack(struct heap_tracker *tracker,
                                                       const uint64_t *values);
/* `pointers` are a sample's address, or the registers from which a report will compute it. */
MUST_CHECK struct pmukit_error *heap_tracker_touch(struct heap_tracker *tracker, uint32_t pid,
                                                   uint64_t time, const uint64_t *pointers,
                                                   size_t count);
/* Notes which processes have ended by `now`, and forgets those that had by `applied_until`. */
void heap_tracker_reap(struct heap_tracker *tracker, uint64_t now, uint64_t applied_until);
/* For spool_recycle(). */
bool heap_tracker_has_gone(void *tracker, uint32_t serial);
