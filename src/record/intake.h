/* Records on their way to the file: they are counted, and the files that they map identified. */
#pragma once

#include "record/jit_watch.h"

struct record_totals {
	uint64_t samples;
	uint64_t lost;    /* Records that found a buffer full. */
	uint64_t dropped; /* Samples that the kernel or the hardware gave up for another cause. */
	uint64_t throttles;
	uint64_t task_changes; /* Forks and mappings of code. */
	size_t largest_record;
};

/* Zero it. It must not move once it has started. */
struct intake {
	struct writer *writer;
	const struct perf_event_attr *tracker; /* Of the event that reports mappings. */
	struct record_totals totals;
	struct sampled_set sampled;
	struct held_files held;
	struct jit_watch jit;
	/* If set, it sees the records first, since a write that fails may store some of them. */
	struct pmukit_error *(*see_records)(void *context, const char *records, size_t size);
	void *context;
};

/* With no cache, files are identified but not kept. */
void intake_start(struct intake *intake, struct writer *writer, const struct written_events *events,
                  struct file_cache *cache, struct notices *notices);
/* Between two files: lets go of every file, and takes hold of those that the records map. */
MUST_CHECK struct pmukit_error *intake_start_afresh(struct intake *intake,
                                                    const struct written_events *events,
                                                    char *records, size_t size);
void intake_free(struct intake *intake);

/* Whole, aligned records. */
MUST_CHECK struct pmukit_error *intake_add(struct intake *intake, char *records, size_t size);
