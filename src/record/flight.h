/*
 * The flight recorder: a recording that is cut into files, each of which stands alone. With
 * --overwrite there is no file until one is asked for, and only the latest records are kept.
 *
 * The kernel's buffers are emptied as in any recording. Its own overwritable ones would lose the
 * mappings of the samples that are left, and those of other samples while they are read.
 */
#pragma once

#include "record/baseline.h"
#include "record/destination.h"
#include "record/open_spans.h"
#include "record/recorder.h"

/* Set the first two members and zero the rest. It must not move once it has started. */
struct flight {
	struct recorder *recorder;
	struct destination *destination;

	struct baseline baseline;
	struct open_spans open_spans;
	uint64_t kept_since; /* The monotonic time from which no record has gone. */
	struct text round;   /* Being gathered. */
	struct kept_round *oldest, *newest;
	uint64_t kept_bytes, most_bytes;
	uint64_t file_start, samples_before, last_stamp;
	uint64_t fresh_time, fresh_listed_bytes; /* When the intake last started afresh. */
	uint64_t opening_bytes;                  /* Of the current file, which are not samples. */
	VECTOR(char *) files;                    /* With --switch-max-files: the oldest first. */
};

/* Refuses settings that do not go together. */
MUST_CHECK struct pmukit_error *flight_check(const struct record_settings *settings);

/* Between recorder_open() and recorder_start(), once the destination has a draft. */
MUST_CHECK struct pmukit_error *flight_start(struct flight *flight);
void flight_free(struct flight *flight);
/* After each recorder_step(). Ends a file if that is asked for or due, and names it in a notice. */
MUST_CHECK struct pmukit_error *flight_step(struct flight *flight, bool is_requested);
/* In place of recorder_finish(). */
MUST_CHECK struct pmukit_error *flight_finish(struct flight *flight);

/* In place of flight_start(), for a recorder that writes a stream: it also keeps the latest
 * records. */
void flight_start_beside_stream(struct flight *flight);
/* Moves those to a file, and names it in a notice. The stream goes on, even if this fails. */
MUST_CHECK struct pmukit_error *flight_save(struct flight *flight);
