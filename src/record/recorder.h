/* From ring buffers to perf.data. Call these in order; the caller runs the workload. */
#pragma once

#include "record/children.h"
#include "record/intake.h"
#include "record/off_cpu.h"
#include "record/samplers.h"
#include <poll.h>

/* Set the first two members and those that the writer asks for, and zero the rest. */
struct recorder {
	const struct record_settings *settings;
	struct target *target;
	struct writer writer;

	struct notices notices; /* For the caller to show and clear. */
	struct event_list events;
	struct samplers samplers;
	struct intake intake;
	struct left_out_children children;
	struct file_cache cache;
	struct off_cpu off_cpu;
	int control_fd; /* If above 0, it too ends a wait. */
	struct text scratch;
	uint64_t busy_until;
	bool has_new_records; /* From the latest round. */
	VECTOR(struct pollfd) watched;
};

void recorder_free(struct recorder *recorder);

/* Opens the events and their buffers. A workload must exist, but not yet run. */
MUST_CHECK struct pmukit_error *recorder_open(struct recorder *recorder, struct platform *platform);
/* Writes the header and describes what is already running. Samples need recorder_enable(). */
MUST_CHECK struct pmukit_error *recorder_start(struct recorder *recorder);
MUST_CHECK struct pmukit_error *recorder_enable(struct recorder *recorder);
/* Resumes sampling, or pauses it. */
MUST_CHECK struct pmukit_error *recorder_switch(struct recorder *recorder, bool on);
/* Waits until a buffer is half full, `fd` is readable or a short time is up, then empties them all.
 */
MUST_CHECK struct pmukit_error *recorder_step(struct recorder *recorder, int fd, int timeout_ms);
/* For a writer that has taken the place of the first. */
MUST_CHECK struct pmukit_error *recorder_describe_machine(struct recorder *recorder);
/* Between two files: the first takes what has come so far, the second says which threads wait. */
MUST_CHECK struct pmukit_error *recorder_mark_end(struct recorder *recorder);
MUST_CHECK struct pmukit_error *recorder_mark_start(struct recorder *recorder);
/* Takes the last records, and adds notices of what was lost. */
MUST_CHECK struct pmukit_error *recorder_stop(struct recorder *recorder);
/* Completes the file, and keeps its binaries. */
MUST_CHECK struct pmukit_error *recorder_finish_file(struct recorder *recorder);

static inline MUST_CHECK struct pmukit_error *recorder_finish(struct recorder *recorder)
{
	return recorder_stop(recorder) ?: recorder_finish_file(recorder);
}
