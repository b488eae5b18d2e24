#include "profile/feed.h"

/* In a file with no rounds every window waits for the end. Past this, they are read again then. */
#define MOST_HELD_BYTES (16 << 20)
#define ROUNDS_HELD 3

struct pending_record {
	struct task_record record; /* It owns its name. */
	uint64_t position;
};

void feed_start(struct feed *feed, struct analysis *analysis, bool may_read_ahead)
{
	*feed = (struct feed){ .defers_chains = recording_defers_chains(analysis->header) };
	source_start(&feed->source, analysis, may_read_ahead);
}

void feed_free(struct feed *feed)
{
	for (size_t i = feed->first_held; i < feed->held.count; i++)
		source_recycle(&feed->source, feed->held.items[i]);
	vector_free(&feed->held);
	feed->first_held = 0;
	vector_for_each(pending, &feed->pending)
		free((char *)pending->record.name);
	vector_free(&feed->pending);
	source_free(&feed->source);
}

static struct pmukit_error *note_mark(struct feed *feed, const struct held_window *held,
                                      const struct window_mark *mark)
{
	struct analysis *analysis = feed->source.analysis;
	struct pending_record pending = { .position = held->position + mark->position };
	struct task_record *record = &pending.record;

	if (mark->type == RECORD_FINISHED_ROUND && feed->source.has_rounds) {
		feed->rounds_ended++;
		feed->settled_time = feed->latest_of_last_round;
		feed->latest_of_last_round = feed->latest_time;
		return NULL;
	}
	if (mark->type == RECORD_CALLCHAIN_DEFERRED)
		return deferred_chains_add(analysis->deferred, analysis->recording, &held->window,
		                           mark);
	TRY(task_record_decode(analysis->recording, &held->window, mark, record));
	if (record->kind == TASK_OTHER)
		return NULL;
	record->time = source_time(&feed->source, held, mark->position, record->time);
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
	source_recycle(&feed->source, spare);
	return NULL;
}

static struct pmukit_error *reload_bytes(struct feed *feed, struct held_window *held)
{
	struct window *window = &held->window;

	if (window->bytes || !window->size)
		return NULL;

	struct held_window *spare = source_spare(&feed->source);

	TRY_ALLOC(spare);
	if (spare->window.capacity >= window->size) {
		window->bytes = TAKE(spare->window.bytes);
		window->capacity = spare->window.capacity;
	}
	window_free(&spare->window);
	free(spare);
	if (!window->bytes) {
		TRY_ALLOC(window->bytes = malloc(window->size));
		window->capacity = window->size;
	}
	feed->held_bytes += window->size;
	return recording_reload(feed->source.analysis->recording, window, window->bytes);
}

struct pmukit_error *feed_read(struct feed *feed)
{
	struct held_window *held;

	TRY(vector_reserve(&feed->held, feed->held.count + 1));
	TRY(source_next(&feed->source, &held));
	TRY(vector_push(&feed->held, held));
	held->earliest_time = feed->settled_time;
	feed->has_applied = false;
	vector_for_each(mark, &held->window.marks)
		TRY(note_mark(feed, held, mark));
	held->round = feed->rounds_ended;
	feed->held_samples += held->window.sample_count;
	if (feed->held_bytes > MOST_HELD_BYTES && held->window.can_reload && held->window.size)
		return drop_bytes(feed, held);
	feed->held_bytes += held->window.size;
	return source_check_waiting(&feed->source, feed->held_bytes, feed->held_samples);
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
		error = tasks_apply(feed->source.analysis->tasks, &pending[done].record);
		free((char *)pending[done].record.name);
	}
	feed->pending.count -= done;
	if (done)
		memmove(pending, pending + done, feed->pending.count * sizeof(*pending));
	return error;
}

static struct pmukit_error *find_awaited_chain(struct feed *feed, const struct window *window,
                                               bool *awaits)
{
	const struct analysis *analysis = feed->source.analysis;
	struct sample sample;

	for (size_t *at = &feed->awaited_position; *at < window->size;
	     *at += record_header(window->bytes + *at).size) {
		if (record_header(window->bytes + *at).type != PERF_RECORD_SAMPLE)
			continue;
		TRY(sample_decode(analysis->recording, window, window->bytes + *at, &sample));
		*awaits = sample_awaits_chain(analysis->deferred, &sample);
		if (*awaits)
			break;
	}
	return NULL;
}

static void forget_first(struct feed *feed)
{
	const struct window *window = &feed->held.items[feed->first_held++]->window;

	feed->held_bytes -= window->size;
	feed->held_samples -= window->sample_count;
	feed->awaited_position = 0;
	if (feed->first_held * 2 < feed->held.count)
		return;
	feed->held.count -= feed->first_held;
	memmove(feed->held.items, feed->held.items + feed->first_held,
	        feed->held.count * sizeof(*feed->held.items));
	feed->first_held = 0;
}

struct pmukit_error *feed_release(struct feed *feed, struct held_window **ready)
{
	const struct source *source = &feed->source;
	bool all = source->at_end || !source->is_timed, awaits = false;

	*ready = NULL;
	if (feed->first_held == feed->held.count)
		return NULL;

	struct held_window *held = feed->held.items[feed->first_held];

	if (!all && held->round + ROUNDS_HELD > feed->rounds_ended)
		return NULL;
	TRY(reload_bytes(feed, held));
	if (feed->defers_chains && !source->at_end &&
	    source->position - held->position < DEFERRED_LOOKAHEAD)
		TRY(find_awaited_chain(feed, &held->window, &awaits));
	if (awaits)
		return NULL;
	if (!feed->has_applied)
		TRY(apply_until(feed, all ? UINT64_MAX : feed->settled_time));
	feed->has_applied = true;
	if (!all)
		TRY(analysis_retire(source->analysis, held->earliest_time));
	forget_first(feed);
	*ready = held;
	return NULL;
}
