/*
 * The tasks and mappings with which a file that starts in mid-recording must open. It is folded
 * from the records that went into earlier files, or were overwritten, so it also knows the
 * processes that have ended since, which /proc does not.
 */
#pragma once

#include "record/existing.h"

/* Zero it. */
struct baseline {
	VECTOR(struct known_thread) threads;    /* By tid. */
	VECTOR(struct known_process) processes; /* By pid; the kernel is -1. */
	struct text cgroups;
	size_t swept_cgroup_bytes;
	/* The latest stay as they are: they may be out of order, or later than a sample to come. */
	VECTOR(struct recent_record) recent;
	uint64_t next_fold, next_sweep;
};

void baseline_free(struct baseline *baseline);

/* Takes what it needs from whole records, which were read at the monotonic time `arrival`. */
MUST_CHECK struct pmukit_error *baseline_add(struct baseline *baseline,
                                             const struct perf_event_attr *tracker,
                                             const char *records, size_t size, uint64_t arrival);
/* Of the records that have been folded. */
bool baseline_has_thread(const struct baseline *baseline, int32_t tid);
/* Leaves no record with a time of its own. */
MUST_CHECK struct pmukit_error *baseline_fold_all(struct baseline *baseline);
MUST_CHECK struct pmukit_error *baseline_describe(const struct baseline *baseline,
                                                  struct synthesis *synthesis);
