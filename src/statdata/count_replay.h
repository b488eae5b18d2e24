/* A file of `stat record` as a measurement, whose readings are the file's and not the kernel's. */
#pragma once

#include "measure/results.h"
#include "perfdata/counts.h"
#include "profile/analysis.h"

/* Zero it, and free it even if opening fails. */
struct count_replay {
	struct analysis analysis;
	struct count_reader reader;
	struct measurement measurement;
	struct pass pass;
	struct machine *machine;
	bool has_round; /* It has been read, and not handed out. */
	uint64_t last_time;

	struct intern_table places; /* An id is an index in `slots`. */
	VECTOR(struct replayed_slot) slots;
	size_t work, readings;
};

/* Options with no aggregation get the file's. They must outlive the replay. */
MUST_CHECK struct pmukit_error *count_replay_open(struct count_replay *replay, const char *path,
                                                  struct measure_options *options);
/* Fills empty results with the run, or its next interval. They stay empty at the end. */
MUST_CHECK struct pmukit_error *count_replay_next(struct count_replay *replay,
                                                  struct results *results);
void count_replay_free(struct count_replay *replay);
