/*
 * An analysis's records, a window at a time, whether they come from a file, a pipe or a recorder
 * that is still running. A finished file is read ahead on a thread of its own.
 */
#pragma once

#include "profile/analysis.h"
#include <pthread.h>

struct held_window {
	struct window window;
	uint64_t position;   /* Of its first byte, among all the records. */
	uint64_t bytes_read; /* Of the file itself, up to its end. */
	bool renames_events;

	/* For the consumer. */
	uint64_t round, earliest_time;
	size_t users;
};

struct window_vector VECTOR_OF(struct held_window *);

/* Start it with source_start(), and do not move it. */
struct source {
	struct analysis *analysis;
	bool is_timed;   /* If not, a record's place in the file stands for its time. */
	bool has_rounds; /* They say nothing of a recording's other files. */
	bool at_end;
	uint64_t position; /* Of what has been handed out. */

	bool reads_ahead;
	pthread_t reader;
	pthread_mutex_t recording_lock;
	pthread_mutex_t lock; /* For the rest. */
	pthread_cond_t changed;
	struct window_vector ahead, spare;
	struct pmukit_error *error; /* It follows the windows that are ahead. */
	bool is_stopping;
};

void source_start(struct source *source, struct analysis *analysis, bool may_read_ahead);
void source_free(struct source *source);

/* Waits up to that long for a record or the end. -1 is for ever. */
bool source_wait(struct source *source, int timeout_ms);
/* The caller owns the window, until it recycles it. The last is empty, and sets `at_end`. */
MUST_CHECK struct pmukit_error *source_next(struct source *source, struct held_window **held);
void source_recycle(struct source *source, struct held_window *held);
/* One that was recycled, for its memory, or an empty one. NULL if memory ran out. */
struct held_window *source_spare(struct source *source);

/* Refuses records that wait to be put in order, if they are out of all proportion to the input. */
MUST_CHECK struct pmukit_error *source_check_waiting(const struct source *source, uint64_t bytes,
                                                     uint64_t samples);

static inline uint64_t source_time(const struct source *source, const struct held_window *held,
                                   size_t position, uint64_t time)
{
	return source->is_timed ? time : held->position + position;
}
