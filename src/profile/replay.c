#include "profile/replay.h"

#include "profile/feed.h"

#define FETCHED_AHEAD 8

struct queued_sample {
	uint64_t time;
	struct held_window *held;
	size_t position;
};

struct sample_queue VECTOR_OF(struct queued_sample);

struct replay {
	struct feed feed;
	sample_visitor *visit;
	void *context;
	struct window_vector ready;
	struct sample_queue queue, merged;
	uint64_t latest_time, latest_of_last_round;
	struct task_cache tasks;
};

static void release(struct replay *replay, struct held_window *held)
{
	if (!--held->users)
		feed_recycle(&replay->feed, held);
}

static void replay_free(struct replay *replay)
{
	vector_for_each(queued, &replay->queue)
		release(replay, queued->held);
	vector_free(&replay->queue);
	vector_free(&replay->merged);
	vector_free(&replay->ready);
	feed_free(&replay->feed);
}

static size_t end_of_run(const struct sample_queue *queue, size_t at)
{
	while (++at < queue->count && queue->items[at - 1].time <= queue->items[at].time)
		;
	return MIN(at, queue->count);
}

/* Each CPU's samples are already in order, so merging those runs takes a few passes. It is stable.
 */
static struct pmukit_error *sort_queue(struct replay *replay)
{
	while (end_of_run(&replay->queue, 0) < replay->queue.count) {
		struct sample_queue from = replay->queue;

		TRY(vector_reserve(&replay->merged, from.count));

		struct queued_sample *out = replay->merged.items;

		for (size_t left = 0; left < from.count;) {
			size_t middle = end_of_run(&from, left), end = end_of_run(&from, middle);

			for (size_t right = middle; left < middle || right < end;) {
				bool take_left = right == end ||
				                 (left < middle &&
				                  from.items[left].time <= from.items[right].time);

				*out++ = from.items[take_left ? left++ : right++];
			}
			left = end;
		}
		replay->queue = replay->merged;
		replay->queue.count = from.count;
		replay->merged = from;
	}
	return NULL;
}

static struct pmukit_error *visit_sample(struct replay *replay, const struct queued_sample *queued)
{
	const struct analysis *analysis = replay->feed.analysis;
	const struct window *window = &queued->held->window;
	struct sample sample;

	TRY(sample_decode(analysis->recording, window, window->bytes + queued->position, &sample));

	const struct task_view *task =
		tasks_view(analysis->tasks, &replay->tasks, sample.pid, sample.tid, queued->time);

	if (!sample.read_count)
		return replay->visit(replay->context, &sample, task);
	for (uint32_t i = 0; i < sample.read_count; i++) {
		struct sample member = sample;

		if (sample_read_value(analysis->recording, &sample, i, &member.event,
		                      &member.period))
			TRY(replay->visit(replay->context, &member, task));
	}
	return NULL;
}

/* In time order the samples jump between the CPUs' parts of the file, which may have left the
 * cache. */
static void prefetch_sample(const struct queued_sample *queued)
{
	uintptr_t record = (uintptr_t)queued->held->window.bytes + queued->position;

	__builtin_prefetch((void *)record);
	__builtin_prefetch((void *)(record + CACHE_LINE));
}

static struct pmukit_error *visit_until(struct replay *replay, uint64_t time)
{
	struct pmukit_error *error = sort_queue(replay);
	struct queued_sample *queued = replay->queue.items;
	size_t done = 0;

	for (; !error && done < replay->queue.count && queued[done].time <= time; done++) {
		prefetch_sample(&queued[MIN(done + FETCHED_AHEAD, replay->queue.count - 1)]);
		error = visit_sample(replay, &queued[done]);
		release(replay, queued[done].held);
	}
	replay->queue.count -= done;
	if (done)
		memmove(queued, queued + done, replay->queue.count * sizeof(*queued));
	return error;
}

static struct pmukit_error *queue_window(struct replay *replay, struct held_window *held)
{
	const struct recording *recording = replay->feed.analysis->recording;
	struct perf_event_header header;
	struct window window;
	struct sample sample;
	struct pmukit_error *error = feed_load(&replay->feed, held, &window);

	held->window = window;
	TRY(error);
	for (size_t at = 0; at < window.size; at += header.size) {
		prefetch_records(window.bytes + at);
		header = record_header(window.bytes + at);
		if (header.type == RECORD_FINISHED_ROUND && replay->feed.has_rounds) {
			TRY(visit_until(replay, replay->latest_of_last_round));
			replay->latest_of_last_round = replay->latest_time;
		}
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		TRY(sample_decode(recording, &window, window.bytes + at, &sample));

		uint64_t time = feed_time(&replay->feed, held, at, sample.time);

		TRY(vector_push(&replay->queue, (struct queued_sample){ time, held, at }));
		held->users++;
		replay->latest_time = MAX(replay->latest_time, time);
	}
	return replay->feed.is_timed ? NULL : visit_until(replay, UINT64_MAX);
}

struct pmukit_error *analysis_replay(struct analysis *analysis, sample_visitor *visit,
                                     void *context)
{
	AUTO(replay_free) struct replay replay = { .visit = visit, .context = context };
	struct pmukit_error *error = NULL;

	feed_start(&replay.feed, analysis);
	while (!error && !replay.feed.at_end) {
		replay.ready.count = 0;
		error = feed_read(&replay.feed, 0) ?: feed_release(&replay.feed, &replay.ready);
		vector_for_each(held, &replay.ready) {
			(*held)->users = 1;
			error = error ?: queue_window(&replay, *held);
			release(&replay, *held);
		}
	}
	return error ?: visit_until(&replay, UINT64_MAX);
}
