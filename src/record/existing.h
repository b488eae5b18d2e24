/* Records for what was there before the recording began, which the kernel never reports. */
#pragma once

#include "perfdata/writer.h"

struct synthesis {
	struct text records;
	const struct perf_event_attr
		*attr; /* The file's first: readers assume it for an id of 0. */
	bool data_mappings;
};

/* Ends a record of one of the kernel's types with a sample id of zeros, so at time 0. */
void synthesis_end_record(struct synthesis *synthesis, size_t start);

/* The time in the sample id of a record that is not a sample. 0 if it has none. */
uint64_t sample_id_time(const struct perf_event_attr *attr, const struct perf_event_header *record);

/* Adds the kernel and its modules. Returns false if their addresses are hidden from this user. */
bool synthesize_kernel(struct synthesis *synthesis);
void synthesize_name(struct synthesis *synthesis, int pid, int tid, const char *name);
/* Adds the threads and mappings of a process, or nothing if it has ended. */
MUST_CHECK struct pmukit_error *synthesize_process(struct synthesis *synthesis, int pid);
