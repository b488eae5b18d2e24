/* What a heap session needs of the kernel's records, on their way to the recording. */
#pragma once

#include "perfdata/writer.h"

#define MOST_SAMPLE_POINTERS 20

struct heap_sample {
	uint64_t time;
	uint32_t pid, count;
	uint64_t pointers[MOST_SAMPLE_POINTERS]; /* Its data address, or else its registers. */
};

/* False unless it is a sample with either. */
bool heap_sample_decode(const struct written_events *events, const struct perf_event_header *record,
                        struct heap_sample *sample);
/* Whether a process has made part of a file write-only, as spool_format.h describes. */
bool heap_announcement_decode(const struct perf_event_header *record, const char *file_name,
                              uint32_t *pid, uint64_t *offset);
