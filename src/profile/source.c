#include "profile/source.h"

#include "base/thread.h"

/* The reader sleeps when this many wait, and is woken when half of them are gone. */
#define MOST_AHEAD 8
/* Only data that was made to compress well comes near this. */
#define WAITING_ALLOWANCE (384 << 20)
#define SORTING_BYTES 48 /* What a replay needs for each sample that waits. */

static void free_window(struct held_window *held)
{
	window_free(&held->window);
	free(held);
}

void source_recycle(struct source *source, struct held_window *held)
{
	pthread_mutex_lock(&source->lock);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = vector_push(&source->spare, held);

	pthread_mutex_unlock(&source->lock);
	if (error)
		free_window(held);
}

struct held_window *source_spare(struct source *source)
{
	pthread_mutex_lock(&source->lock);

	struct held_window *held = source->spare.count ? source->spare.items[--source->spare.count]
	                                               : calloc(1, sizeof(*held));

	pthread_mutex_unlock(&source->lock);
	return held;
}

static struct pmukit_error *read_window(struct source *source, struct held_window **result)
{
	struct recording *recording = source->analysis->recording;
	const struct recording_totals *totals = recording_totals(recording);
	struct held_window *held = source_spare(source);

	TRY_ALLOC(held);
	pthread_mutex_lock(&source->recording_lock);

	uint64_t updates = totals->records[RECORD_EVENT_UPDATE];
	struct pmukit_error *error = recording_read(recording, &held->window);

	held->bytes_read = totals->bytes_read;
	held->renames_events = totals->records[RECORD_EVENT_UPDATE] != updates;
	pthread_mutex_unlock(&source->recording_lock);
	if (error)
		free_window(held);
	else
		*result = held;
	return error;
}

static void *read_ahead(void *argument)
{
	struct source *source = argument;

	for (bool goes_on = true; goes_on;) {
		struct held_window *held = NULL;
		struct pmukit_error *error = read_window(source, &held);

		pthread_mutex_lock(&source->lock);
		source->error = error;
		if (held)
			source->ahead.items[source->ahead.count++] = held;
		goes_on = held && held->window.size;
		if (source->ahead.count == 1 || !goes_on)
			pthread_cond_signal(&source->changed);
		while (goes_on && source->ahead.count == MOST_AHEAD && !source->is_stopping)
			pthread_cond_wait(&source->changed, &source->lock);
		goes_on &= !source->is_stopping;
		pthread_mutex_unlock(&source->lock);
	}
	return NULL;
}

static bool start_reader(struct source *source)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = vector_reserve(&source->ahead, MOST_AHEAD);

	return !error && thread_start(&source->reader, read_ahead, source);
}

void source_start(struct source *source, struct analysis *analysis, bool may_read_ahead)
{
	const struct recording_header *header = analysis->header;

	*source = (struct source){ .analysis = analysis,
		                   .is_timed = true,
		                   .has_rounds = !header->parts.count,
		                   .recording_lock = PTHREAD_MUTEX_INITIALIZER,
		                   .lock = PTHREAD_MUTEX_INITIALIZER,
		                   .changed = PTHREAD_COND_INITIALIZER };
	vector_for_each(event, &header->events)
		source->is_timed &= (*event)->attr.sample_type & PERF_SAMPLE_TIME &&
		                    (*event)->attr.sample_id_all;
	/* Where reading adds to the header, the symbols cannot be looked up meanwhile. */
	source->reads_ahead = may_read_ahead && header->is_fixed && start_reader(source);
}

static void stop_reader(struct source *source)
{
	if (!source->reads_ahead)
		return;
	pthread_mutex_lock(&source->lock);
	source->is_stopping = true;
	pthread_cond_signal(&source->changed);
	pthread_mutex_unlock(&source->lock);
	pthread_join(source->reader, NULL);
	source->reads_ahead = false;
}

static void free_windows(struct window_vector *windows)
{
	vector_for_each(held, windows)
		free_window(*held);
	vector_free(windows);
}

void source_free(struct source *source)
{
	stop_reader(source);
	free_windows(&source->ahead);
	free_windows(&source->spare);
	pmukit_error_free(TAKE(source->error));
}

bool source_wait(struct source *source, int timeout_ms)
{
	return source->reads_ahead || recording_wait(source->analysis->recording, timeout_ms);
}

static struct pmukit_error *take_window(struct source *source, struct held_window **held)
{
	struct window_vector *ahead = &source->ahead;
	struct pmukit_error *error = NULL;

	pthread_mutex_lock(&source->lock);
	while (!ahead->count && !source->error)
		pthread_cond_wait(&source->changed, &source->lock);
	if (ahead->count) {
		*held = ahead->items[0];
		memmove(ahead->items, ahead->items + 1, --ahead->count * sizeof(*held));
	} else {
		error = TAKE(source->error);
	}
	if (ahead->count == MOST_AHEAD / 2)
		pthread_cond_signal(&source->changed);
	pthread_mutex_unlock(&source->lock);
	return error;
}

struct pmukit_error *source_next(struct source *source, struct held_window **result)
{
	struct analysis *analysis = source->analysis;
	struct pmukit_error *error = NULL;
	struct held_window *held = NULL;

	TRY(source->reads_ahead ? take_window(source, &held) : read_window(source, &held));
	held->position = source->position;
	source->position += held->window.size;
	analysis->bytes_read = held->bytes_read;
	source->at_end = !held->window.size;
	if (source->at_end)
		stop_reader(source);
	if (held->renames_events) {
		pthread_mutex_lock(&source->recording_lock);
		error = analysis_name_events(analysis);
		pthread_mutex_unlock(&source->recording_lock);
	}
	if (analysis->progress)
		analysis->progress(analysis->progress_context, analysis->bytes_read,
		                   analysis->header->file_size);
	if (error)
		free_window(held);
	else
		*result = held;
	return error;
}

struct pmukit_error *source_check_waiting(const struct source *source, uint64_t bytes,
                                          uint64_t samples)
{
	return analysis_check_memory(source->analysis, bytes + samples * SORTING_BYTES,
	                             WAITING_ALLOWANCE, "the records that wait to be put in order");
}
