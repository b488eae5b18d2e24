/*
 * Ring buffers as a recording that is read while it is made. A thread empties them into a pipe, so
 * the reader may pause, to load symbols or draw, and lose nothing. `path` is for recording_open().
 */
#pragma once

#include "record/flight.h"
#include <pthread.h>
#include <stdatomic.h>

/* Set the recorder's settings and target, and zero the rest. Do not move it once it has started. */
struct live_recording {
	struct recorder recorder; /* The thread's own, until live_recording_finish(). */
	char path[32];

	bool has_thread;
	pthread_t thread;
	int records[2], stop[2]; /* Pipes. */

	/* With `overwrite` in the settings, the latest records are kept for saving. */
	struct flight flight;
	struct destination destination;
	atomic_bool wants_save; /* The thread clears it when `saved` is ready. */
	struct text saved;
};

/* Opens the events and starts sampling. A workload must exist, and is to be released next. */
MUST_CHECK struct pmukit_error *live_recording_start(struct live_recording *live,
                                                     struct platform *platform,
                                                     struct notices *notices);
/* Asks the thread to save what it has kept. Go on reading until live_recording_has_saved(). */
void live_recording_save(struct live_recording *live);
/* `saved` then says where, or why not. */
bool live_recording_has_saved(struct live_recording *live);
/* The recording then ends, after what the buffers still hold. */
void live_recording_stop(struct live_recording *live);
/* Stops it, drops what was not read, and gives the error that ended it early, if one did. */
MUST_CHECK struct pmukit_error *live_recording_finish(struct live_recording *live);
void live_recording_free(struct live_recording *live);
