/*
 * Holds windows back until the tasks are up to date for every sample in them, so that samples can
 * be counted in the file's order and need no sorting.
 *
 * The recorder empties one CPU's buffer after another, and ends each pass with FINISHED_ROUND. A
 * record is then out of order by at most one round: whatever happened before a sample of round n is
 * in the file by the end of round n+1, and can be put in its own order by the end of round n+2.
 */
#pragma once

#include "profile/source.h"

/* Start it with feed_start(), and do not move it. */
struct feed {
	struct source source;
	bool defers_chains;

	struct window_vector held; /* Those before `first_held` are gone. */
	size_t first_held;
	size_t held_bytes, held_samples;
	size_t awaited_position; /* In the first of them, of a sample whose chain has not come. */
	uint64_t rounds_ended;

	VECTOR(struct pending_record) pending;
	uint64_t latest_time, latest_of_last_round, settled_time;
	bool has_applied; /* Nothing has been read since. */
};

void feed_start(struct feed *feed, struct analysis *analysis, bool may_read_ahead);
void feed_free(struct feed *feed);

/* Takes one window from the source. */
MUST_CHECK struct pmukit_error *feed_read(struct feed *feed);
/*
 * Gives the next window that is ready, or NULL. Count it and recycle it to the source before the
 * next call, which may retire the tasks that only it needed.
 */
MUST_CHECK struct pmukit_error *feed_release(struct feed *feed, struct held_window **ready);
