/* The counts that threads leave as they exit, in a recording made with -s. */
#pragma once

#include "perfdata/recording.h"

struct thread_count {
	int32_t pid, tid;
	uint32_t event;
	uint64_t value;
};

struct thread_counts VECTOR_OF(struct thread_count);

/* Those read so far. A thread has one for each event on each CPU. */
const struct thread_counts *recording_thread_counts(const struct recording *recording);
