#include "profile/flat_tally.h"

#define BATCH_SIZE 64

/* Samples come in runs of one thread, so its id is looked up once a run. */
struct current_task {
	int32_t pid, tid;
	uint64_t from, until;
	uint32_t id;
};

bool flat_tally_suits(const struct analysis *analysis, const struct profile_options *options)
{
	vector_for_each(event, &analysis->header->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return false;
	return options->detail == PROFILE_FLAT && !options->by_cpu && !options->time_step;
}

void flat_tally_free(struct flat_tally *tally)
{
	free(tally->slots);
	intern_table_free(&tally->tasks);
	*tally = (struct flat_tally){ 0 };
}

size_t flat_tally_bytes(const struct flat_tally *tally)
{
	return tally->used * sizeof(*tally->slots) +
	       tally->tasks.keys.count * sizeof(struct task_view);
}

static inline uint64_t owner_of(const struct flat_count *count)
{
	return (uint64_t)count->event << 48 | (uint64_t)count->cpumode << 32 | count->task;
}

static inline size_t hash_of(const struct flat_count *count)
{
	uint64_t hash = (count->ip + owner_of(count) * (HASH_MULTIPLIER >> 1)) * HASH_MULTIPLIER;

	return (hash ^ hash >> 32) * HASH_MULTIPLIER >> 32;
}

/* The slot of this count, or the free one where it belongs. */
static inline struct flat_count *find_slot(const struct flat_tally *tally,
                                           const struct flat_count *count)
{
	for (size_t hash = hash_of(count);; hash++) {
		struct flat_count *slot = &tally->slots[hash & (tally->slot_count - 1)];

		if ((slot->ip == count->ip && owner_of(slot) == owner_of(count)) || !slot->samples)
			return slot;
	}
}

static struct pmukit_error *double_slots(struct flat_tally *tally)
{
	struct flat_tally old = *tally;
	size_t count = MAX(old.slot_count * 2, 1024);
	struct flat_count *slots = calloc(count, sizeof(*slots));

	TRY_ALLOC(slots);
	tally->slots = slots;
	tally->slot_count = count;
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].samples)
			*find_slot(tally, &old.slots[i]) = old.slots[i];
	free(old.slots);
	return NULL;
}

static struct pmukit_error *switch_task(struct flat_tally *tally, const struct tally_input *input,
                                        const struct sample_place *place, struct current_task *task)
{
	uint64_t time = feed_time(input->feed, input->held, place->position, place->time);
	const struct cached_view *found = tasks_view_span(
		input->feed->analysis->tasks, input->tasks, place->pid, place->tid, time);

	*task = (struct current_task){ place->pid, place->tid, found->from, found->until, 0 };
	return intern_add(&tally->tasks, &found->view, sizeof(found->view), &task->id);
}

/* Counts for as long as the samples are of that task, and returns the first that is not. */
static const struct sample_place *add_run(struct flat_tally *tally, const struct tally_input *input,
                                          const struct sample_place *place,
                                          const struct sample_place *end, struct current_task task)
{
	/* Copies, which the stores to the slots cannot change. */
	const struct flat_tally table = *tally;
	const uint64_t from = input->time_from, until = input->time_until;
	const uint64_t start = input->held->position;
	const bool is_timed = input->feed->is_timed;

	for (; place < end; place++) {
		uint64_t time = is_timed ? place->time : start + place->position;

		if (place->time < from || place->time > until)
			continue;
		if (place->tid != task.tid || place->pid != task.pid || time < task.from ||
		    time > task.until)
			break;

		struct flat_count count = {
			place->ip, task.id, place->event, place->cpumode, 0, 0
		};
		struct flat_count *slot = find_slot(&table, &count);

		if (!slot->samples) {
			*slot = count;
			tally->used++;
		}
		slot->samples++;
		if (__builtin_add_overflow(slot->period, place->period, &slot->period))
			tally->has_overflowed = true;
	}
	return place;
}

static struct pmukit_error *add_batch(struct flat_tally *tally, const struct tally_input *input,
                                      const struct sample_place *place, size_t count,
                                      struct current_task *task)
{
	const struct sample_place *end = place + count;

	if (tally->used + BATCH_SIZE >= tally->slot_count / 3)
		TRY(double_slots(tally));
	while ((place = add_run(tally, input, place, end, *task)) < end)
		TRY(switch_task(tally, input, place, task));
	return tally->has_overflowed ? error_period_overflow() : NULL;
}

struct pmukit_error *flat_tally_add(struct flat_tally *tally, const struct tally_input *input)
{
	struct current_task task = { .from = UINT64_MAX }; /* It holds at no time. */
	struct sample_place places[BATCH_SIZE];

	for (size_t at = 0; at < input->window->size;) {
		size_t count = BATCH_SIZE;

		TRY(decode_sample_places(input->feed->analysis->recording, input->window, &at,
		                         places, &count));
		TRY(add_batch(tally, input, places, count, &task));
	}
	return NULL;
}
