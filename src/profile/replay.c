#include "profile/replay.h"

#include "profile/source.h"

#define FETCHED_AHEAD 8
#define DECODED_AT_ONCE 64

struct queued_record {
	uint64_t time;
	struct held_window *held;
	size_t position;
};

struct record_queue VECTOR_OF(struct queued_record);

struct replay {
	struct source source;
	const struct replay_visitor *visitor;
	bool defers_chains;
	struct record_queue queue, merged;
	size_t held_bytes;
	uint64_t latest_time, latest_of_last_round;
	struct queued_record awaited; /* The sample whose deferred chain holds the others up. */
	struct task_cache tasks;
};

static void release(struct replay *replay, struct held_window *held)
{
	if (--held->users)
		return;
	replay->held_bytes -= held->window.size;
	source_recycle(&replay->source, held);
}

static void replay_free(struct replay *replay)
{
	vector_for_each(queued, &replay->queue)
		release(replay, queued->held);
	vector_free(&replay->queue);
	vector_free(&replay->merged);
	source_free(&replay->source);
}

static size_t end_of_run(const struct record_queue *queue, size_t at)
{
	while (++at < queue->count && queue->items[at - 1].time <= queue->items[at].time)
		;
	return MIN(at, queue->count);
}

/* Each CPU's records are already in order, so merging those runs takes a few passes. It is stable.
 */
static struct pmukit_error *sort_queue(struct replay *replay)
{
	while (end_of_run(&replay->queue, 0) < replay->queue.count) {
		struct record_queue from = replay->queue;

		TRY(vector_reserve(&replay->merged, from.count));

		struct queued_record *out = replay->merged.items;

		for (size_t left = 0; left < from.count;) {
			size_t middle = end_of_run(&from, left), end = end_of_run(&from, middle);
			size_t right = middle;

			/* Busy CPUs take turns at random, so a branch would be mispredicted. */
			while (left < middle && right < end) {
				size_t is_right = from.items[right].time < from.items[left].time;

				*out++ = from.items[left ^ ((left ^ right) & -is_right)];
				left += 1 - is_right;
				right += is_right;
			}
			out = mempcpy(out, from.items + left, (middle - left) * sizeof(*out));
			out = mempcpy(out, from.items + right, (end - right) * sizeof(*out));
			left = end;
		}
		replay->queue = replay->merged;
		replay->queue.count = from.count;
		replay->merged = from;
	}
	return NULL;
}

static struct pmukit_error *visit_sample(struct replay *replay, const struct sample *sample,
                                         uint64_t time)
{
	const struct analysis *analysis = replay->source.analysis;
	const struct replay_visitor *visitor = replay->visitor;
	const struct task_view *task =
		tasks_view(analysis->tasks, &replay->tasks, sample->pid, sample->tid, time);

	if (!sample->read_count)
		return visitor->sample(visitor->context, sample, task);
	for (uint32_t i = 0; i < sample->read_count; i++) {
		struct sample member = *sample;

		if (sample_read_value(analysis->recording, sample, i, &member.event,
		                      &member.period))
			TRY(visitor->sample(visitor->context, &member, task));
	}
	return NULL;
}

static inline struct pmukit_error *visit_bytes(const struct replay *replay,
                                               const struct queued_record *queued)
{
	const struct replay_visitor *visitor = replay->visitor;
	const struct window *window = &queued->held->window;

	return visitor->bytes
	               ? visitor->bytes(visitor->context, window, window->bytes + queued->position)
	               : NULL;
}

static struct pmukit_error *visit_record(struct replay *replay, const struct queued_record *queued)
{
	const struct analysis *analysis = replay->source.analysis;
	const struct window *window = &queued->held->window;
	const uint8_t *bytes = window->bytes + queued->position;
	struct replayed_record record = { .header = record_header(bytes),
		                          .bytes = bytes,
		                          .origin = record_sample_id(analysis->recording, bytes) };

	TRY(task_record_decode(analysis->recording, window,
	                       &(struct window_mark){ queued->position, record.header.type },
	                       &record.change));
	if (record.change.kind != TASK_OTHER) {
		struct task_record timed = record.change;

		timed.time = queued->time;
		TRY(tasks_apply(analysis->tasks, &timed));
	}
	TRY(visit_bytes(replay, queued));
	if (!replay->visitor->record)
		return NULL;

	bool has_origin = record.origin.tid != NO_ID || record.change.kind == TASK_OTHER;

	return replay->visitor->record(
		replay->visitor->context, &record,
		tasks_view(analysis->tasks, &replay->tasks,
	                   has_origin ? record.origin.pid : record.change.pid,
	                   has_origin ? record.origin.tid : record.change.tid, queued->time));
}

static struct pmukit_error *decode_queued(const struct replay *replay,
                                          const struct queued_record *queued, struct sample *sample)
{
	const struct window *window = &queued->held->window;

	return sample_decode(replay->source.analysis->recording, window,
	                     window->bytes + queued->position, sample);
}

static bool must_wait(const struct replay *replay, const struct queued_record *queued,
                      const struct sample *sample)
{
	const struct source *source = &replay->source;

	return replay->defers_chains && !source->at_end &&
	       source->position - queued->held->position < DEFERRED_LOOKAHEAD &&
	       sample_awaits_chain(source->analysis->deferred, sample);
}

/* Sets `awaited` if the record has to stay in the queue. */
static struct pmukit_error *visit(struct replay *replay, const struct queued_record *queued)
{
	struct sample sample;

	if (record_header(queued->held->window.bytes + queued->position).type != PERF_RECORD_SAMPLE)
		return visit_record(replay, queued);
	TRY(decode_queued(replay, queued, &sample));
	if (!must_wait(replay, queued, &sample))
		return visit_bytes(replay, queued) ?: visit_sample(replay, &sample, queued->time);
	replay->awaited = *queued;
	return NULL;
}

/* In time order the records jump between the CPUs' parts of the file, which may have left the
 * cache. */
static void prefetch_record(const struct queued_record *queued)
{
	uintptr_t record = (uintptr_t)queued->held->window.bytes + queued->position;

	__builtin_prefetch((void *)record);
	__builtin_prefetch((void *)(record + CACHE_LINE));
}

static struct pmukit_error *visit_until(struct replay *replay, uint64_t time)
{
	struct sample sample;

	if (replay->awaited.held) {
		TRY(decode_queued(replay, &replay->awaited, &sample));
		if (must_wait(replay, &replay->awaited, &sample))
			return NULL;
		replay->awaited.held = NULL;
	}

	struct pmukit_error *error = sort_queue(replay);
	struct queued_record *queued = replay->queue.items;
	size_t done = 0;

	for (; !error && done < replay->queue.count && queued[done].time <= time; done++) {
		prefetch_record(&queued[MIN(done + FETCHED_AHEAD, replay->queue.count - 1)]);
		error = visit(replay, &queued[done]);
		if (replay->awaited.held)
			break;
		release(replay, queued[done].held);
	}
	if (!error && done && replay->visitor->retires_tasks && replay->source.is_timed)
		error = analysis_retire(replay->source.analysis, queued[done - 1].time);
	replay->queue.count -= done;
	if (done)
		memmove(queued, queued + done, replay->queue.count * sizeof(*queued));
	return error;
}

static inline struct pmukit_error *enqueue(struct replay *replay, struct held_window *held,
                                           size_t position, uint64_t time)
{
	time = source_time(&replay->source, held, position, time);
	TRY(vector_push(&replay->queue, (struct queued_record){ time, held, position }));
	held->users++;
	replay->latest_time = MAX(replay->latest_time, time);
	return NULL;
}

/* From `*position`, which it advances, up to `end`, where there are only samples. */
static struct pmukit_error *queue_samples(struct replay *replay, struct held_window *held,
                                          size_t *position, size_t end)
{
	struct sample_place places[DECODED_AT_ONCE];
	struct window part = held->window;

	for (part.size = end; replay->visitor->sample && *position < end;) {
		size_t count = ARRAY_SIZE(places);

		TRY(decode_sample_places(replay->source.analysis->recording, &part, position,
		                         places, &count));
		for (size_t i = 0; i < count; i++)
			TRY(enqueue(replay, held, places[i].position, places[i].time));
	}
	return NULL;
}

static struct pmukit_error *queue_mark(struct replay *replay, struct held_window *held,
                                       const struct window_mark *mark)
{
	struct analysis *analysis = replay->source.analysis;

	if (mark->type == RECORD_CALLCHAIN_DEFERRED)
		TRY(deferred_chains_add(analysis->deferred, analysis->recording, &held->window,
		                        mark));
	if (mark->type != RECORD_FINISHED_ROUND)
		return enqueue(
			replay, held, mark->position,
			record_sample_id(analysis->recording, held->window.bytes + mark->position)
				.time);
	if (!replay->source.has_rounds)
		return NULL;
	TRY(visit_until(replay, replay->latest_of_last_round));
	replay->latest_of_last_round = replay->latest_time;
	return visit_record(replay,
	                    &(struct queued_record){ replay->latest_time, held, mark->position });
}

static struct pmukit_error *queue_window(struct replay *replay, struct held_window *held)
{
	size_t at = 0;

	vector_for_each(mark, &held->window.marks) {
		TRY(queue_samples(replay, held, &at, mark->position));
		TRY(queue_mark(replay, held, mark));
		at = mark->position + record_header(held->window.bytes + mark->position).size;
	}
	TRY(queue_samples(replay, held, &at, held->window.size));
	if (!replay->source.is_timed)
		return visit_until(replay, UINT64_MAX);
	return source_check_waiting(&replay->source, replay->held_bytes, replay->queue.count);
}

struct pmukit_error *analysis_replay_all(struct analysis *analysis,
                                         const struct replay_visitor *visitor)
{
	AUTO(replay_free)
	struct replay replay = { .visitor = visitor,
		                 .defers_chains = recording_defers_chains(analysis->header) };

	source_start(&replay.source, analysis, true);
	while (!replay.source.at_end) {
		struct held_window *held;

		if (visitor->idle && !source_wait(&replay.source, 0))
			TRY(visitor->idle(visitor->context));
		TRY(source_next(&replay.source, &held));
		held->users = 1;
		replay.held_bytes += held->window.size;

		struct pmukit_error *error = queue_window(&replay, held);

		release(&replay, held);
		TRY(error);
	}
	TRY(visit_until(&replay, UINT64_MAX));
	return analysis_finish(analysis);
}
