/* Writes a job's readings as `perf stat record` does. */
#pragma once

#include "perfdata/writer.h"
#include "record/destination.h"
#include "run/count_job.h"

/* Set `path` and `command_line`, which are borrowed. */
struct count_recorder {
	const char *path;
	struct string_vector command_line;
	struct destination destination;
	struct writer writer;
	struct written_events events;
	VECTOR(struct reading) totals; /* By counter, and then by place. */
	struct arena arena;
};

#define COUNT_RECORDER_INIT \
	{ \
		.destination = DESTINATION_INIT \
	}

/* An earlier file stays until there are counts. The job must not be planned yet. */
MUST_CHECK struct pmukit_error *count_recorder_open(struct count_recorder *recorder,
                                                    struct count_job_options *job);
MUST_CHECK struct pmukit_error *count_recorder_close(struct count_recorder *recorder);
void count_recorder_free(struct count_recorder *recorder);
