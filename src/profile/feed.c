#include "profile/feed.h"

#define MOST_HELD_BYTES (16 << 20)
#define ROUNDS_HELD 3
/* Only data that was made to compress well comes near these. */
#define WAITING_ALLOWANCE (384 << 20)
#define MEMORY_FOR_EACH_BYTE 256
#define SORTING_BYTES 48 /* What a replay needs for each sample that waits. */

struct pending_record {
	struct task_record record; /* It owns its name. */
	uint64_t position;
};

void feed_start(struct feed *feed, struct analysis *analysis)
{
	*feed = (struct feed){ .analysis = analysis,
		               .is_timed = true,
		               .has_rounds = !analysis->header->parts.count };
	vector_for_each(event, &analysis->header->events)
		feed->is_timed &= (*event)->attr.sample_type & PERF_SAMPLE_TIME &&
		                  (*event)->attr.sample_id_all;
}

static void free_windows(struct window_vector *windows)
{
	vector_for_each(held, windows) {
		window_free(&(*held)->window);
		free(*held);
	}
	vector_free(windows);
}

void feed_free(struct feed *feed)
{
	free_windows(&feed->held);
	free_windows(&feed->spare);
	vector_for_each(pending, &feed->pending)
		free((char *)pending->record.name);
	vector_free(&feed->pending);
}

void feed_recycle(struct feed *feed, struct held_window *held)
{
	struct pmukit_error *error = vector_push(&feed->spare, held);

	if (!error)
		return;
	pmukit_error_free(error);
	window_free(&held->window);
	free(held);
}

static struct pmukit_error *note_mark(struct feed *feed, const struct held_window *held,
                                      const struct window_mark *mark)
{
	struct pending_record pending = { .position = held->position + mark->position };
	struct task_record *record = &pending.record;

	if (mark->type == RECORD_FINISHED_ROUND && feed->has_rounds) {
		feed->rounds_ended++;
		feed->settled_time = feed->latest_of_last_round;
		feed->latest_of_last_round = feed->latest_time;
		return NULL;
	}
	TRY(task_record_decode(feed->analysis->recording, &held->window, mark, record));
	if (record->kind == TASK_OTHER || record->kind == TASK_EXIT)
		return NULL;
	record->time = feed_time(feed, held, mark->position, record->time);
	feed->latest_time = MAX(feed->latest_time, record->time);
	TRY(vector_reserve(&feed->pending, feed->pending.count + 1));
	TRY_ALLOC(record->name = strdup(record->name ? record->name : ""));
	return vector_push(&feed->pending, pending);
}

/* The window's memory goes to a spare one, and its place in the file is all that is kept. */
static struct pmukit_error *drop_bytes(struct feed *feed, struct held_window *held)
{
	struct held_window *spare = calloc(1, sizeof(*spare));
	const struct window *full = &held->window;

	TRY_ALLOC(spare);
	spare->window = *full;
	held->window = (struct window){ .size = full->size,
		                        .source = full->source,
		                        .offset = full->offset,
		                        .sample_count = full->sample_count,
		                        .can_reload = true };
	feed_recycle(feed, spare);
	return NULL;
}

struct pmukit_error *feed_check_memory(const struct feed *feed, uint64_t bytes, unsigned allowance,
                                       const char *what)
{
	if (bytes <= allowance + ((uint64_t)feed->kibibytes_read << 10) * MEMORY_FOR_EACH_BYTE)
		return NULL;
	return error_new(PMUKIT_LIMIT,
	                 "%s: %s are past the limit of %d MiB plus %d times the bytes read",
	                 feed->analysis->header->path, what, allowance >> 20, MEMORY_FOR_EACH_BYTE);
}

static struct pmukit_error *read_window(struct feed *feed)
{
	TRY(vector_reserve(&feed->held, feed->held.count + 1));

	struct held_window *held = feed->spare.count ? feed->spare.items[--feed->spare.count]
	                                             : calloc(1, sizeof(*held));

	TRY_ALLOC(held);
	TRY(vector_push(&feed->held, held));
	TRY(recording_read(feed->analysis->recording, &held->window));
	feed->kibibytes_read = recording_totals(feed->analysis->recording)->bytes_read >> 10;
	held->position = feed->position;
	feed->position += held->window.size;
	feed->at_end = !held->window.size;
	vector_for_each(mark, &held->window.marks)
		TRY(note_mark(feed, held, mark));
	held->round = feed->rounds_ended;
	feed->held_samples += held->window.sample_count;
	if (feed->held_bytes > MOST_HELD_BYTES && held->window.can_reload && !feed->at_end)
		return drop_bytes(feed, held);
	feed->held_bytes += held->window.size;
	return feed_check_memory(feed,
	                         feed->held_bytes + (uint64_t)feed->held_samples * SORTING_BYTES,
	                         WAITING_ALLOWANCE, "the records that wait to be put in order");
}

struct pmukit_error *feed_read(struct feed *feed, size_t bytes)
{
	struct analysis *analysis = feed->analysis;
	const struct recording_totals *totals = recording_totals(analysis->recording);
	uint64_t start = feed->position, updates = totals->records[RECORD_EVENT_UPDATE];

	while (!feed->at_end && feed->position - start <= bytes)
		TRY(read_window(feed));
	if (totals->records[RECORD_EVENT_UPDATE] != updates)
		TRY(analysis_name_events(analysis));
	if (analysis->progress)
		analysis->progress(analysis->progress_context, totals->bytes_read,
		                   analysis->header->file_size);
	return NULL;
}

static int compare_by_time(const void *a, const void *b)
{
	const struct pending_record *left = a, *right = b;

	return COMPARE(left->record.time, right->record.time)
	               ?: COMPARE(left->position, right->position);
}

static struct pmukit_error *apply_until(struct feed *feed, uint64_t time)
{
	struct pending_record *pending = feed->pending.items;
	struct pmukit_error *error = NULL;
	size_t done = 0;

	vector_sort(&feed->pending, compare_by_time);
	for (; !error && done < feed->pending.count && pending[done].record.time <= time; done++) {
		error = tasks_apply(feed->analysis->tasks, &pending[done].record);
		free((char *)pending[done].record.name);
	}
	feed->pending.count -= done;
	if (done)
		memmove(pending, pending + done, feed->pending.count * sizeof(*pending));
	return error;
}

struct pmukit_error *feed_release(struct feed *feed, struct window_vector *ready)
{
	bool all = feed->at_end || !feed->is_timed;
	struct held_window **held = feed->held.items;
	size_t count = 0;

	while (count < feed->held.count &&
	       (all || held[count]->round + ROUNDS_HELD <= feed->rounds_ended))
		count++;
	if (!count)
		return NULL;
	TRY(apply_until(feed, all ? UINT64_MAX : feed->settled_time));
	TRY(vector_reserve(ready, ready->count + count));
	for (size_t i = 0; i < count; i++) {
		feed->held_bytes -= held[i]->window.bytes ? held[i]->window.size : 0;
		feed->held_samples -= held[i]->window.sample_count;
		TRY(vector_push(ready, held[i]));
	}
	feed->held.count -= count;
	memmove(held, held + count, feed->held.count * sizeof(*held));
	return NULL;
}

struct pmukit_error *feed_load(const struct feed *feed, const struct held_window *held,
                               struct window *window)
{
	*window = held->window;
	if (window->bytes || !window->size)
		return NULL;
	TRY_ALLOC(window->bytes = malloc(window->size));
	return recording_reload(feed->analysis->recording, window, window->bytes);
}

void feed_unload(const struct held_window *held, struct window *window)
{
	if (!held->window.bytes)
		free(window->bytes);
	window->bytes = NULL;
}
