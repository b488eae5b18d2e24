/*
 * Holds windows back until the tasks are up to date for every sample in them.
 *
 * The recorder empties one CPU's buffer after another, and ends each pass with FINISHED_ROUND. A
 * record is then out of order by at most one round: whatever happened before a sample of round n is
 * in the file by the end of round n+1, and can be put in its own order by the end of round n+2.
 */
#pragma once

#include "profile/analysis.h"
#include <stdatomic.h>

struct held_window {
	struct window window; /* `bytes` is NULL if they were dropped: see feed_load(). */
	uint64_t round;       /* The one that was open at its end. */
	uint64_t position;    /* Of its first byte, among all the records. */
	size_t users;         /* For the consumer. */
};

struct window_vector VECTOR_OF(struct held_window *);

/* Start it with feed_start(). */
struct feed {
	struct analysis *analysis;
	bool is_timed;   /* If not, a record's place in the file stands for its time. */
	bool has_rounds; /* They say nothing of a recording's other files. */
	bool at_end;

	struct window_vector held, spare;
	size_t held_bytes, held_samples;
	uint64_t position, rounds_ended;
	atomic_size_t kibibytes_read; /* Of the file itself. */

	VECTOR(struct pending_record) pending;
	uint64_t latest_time, latest_of_last_round, settled_time;
};

void feed_start(struct feed *feed, struct analysis *analysis);
void feed_free(struct feed *feed);

/* Reads about this many bytes, and at least one window. It leaves the tasks alone. */
MUST_CHECK struct pmukit_error *feed_read(struct feed *feed, size_t bytes);
/* Brings the tasks up to date, and appends the windows that are ready. The caller owns them. */
MUST_CHECK struct pmukit_error *feed_release(struct feed *feed, struct window_vector *ready);
/* Refuses `bytes` for `what` if, beyond `allowance`, they are out of all proportion to what has
 * been read. From any thread. */
MUST_CHECK struct pmukit_error *feed_check_memory(const struct feed *feed, uint64_t bytes,
                                                  unsigned allowance, const char *what);
/* Takes a window back, to use its memory again. */
void feed_recycle(struct feed *feed, struct held_window *held);

/*
 * In a file with no rounds every window waits for the end, so most have their bytes dropped. This
 * reads them again if so, and is thread-safe; feed_unload() drops what it read.
 */
MUST_CHECK struct pmukit_error *feed_load(const struct feed *feed, const struct held_window *held,
                                          struct window *window);
void feed_unload(const struct held_window *held, struct window *window);

static inline uint64_t feed_time(const struct feed *feed, const struct held_window *held,
                                 size_t position, uint64_t time)
{
	return feed->is_timed ? time : held->position + position;
}
