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
                                           const struct flat_count *count, size_t hash)
{
	for (;; hash++) {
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
			*find_slot(tally, &old.slots[i], hash_of(&old.slots[i])) = old.slots[i];
	free(old.slots);
	return NULL;
}

static struct pmukit_error *switch_task(struct flat_tally *tally, const struct tally_input *input,
                                        const struct sample_place *place, uint64_t time,
                                        struct current_task *task)
{
	const struct cached_view *found = tasks_view_span(
		input->feed->analysis->tasks, input->tasks, place->pid, place->tid, time);

	*task = (struct current_task){ place->pid, place->tid, found->from, found->until, 0 };
	return intern_add(&tally->tasks, &found->view, sizeof(found->view), &task->id);
}

/* All the slots are fetched first, so that their cache misses overlap. */
static struct pmukit_error *add_batch(struct flat_tally *tally, const struct tally_input *input,
                                      const struct sample_place *places, size_t place_count,
                                      struct current_task *task)
{
	struct flat_count counts[BATCH_SIZE];
	size_t hashes[BATCH_SIZE], kept = 0;
	bool overflowed = false;

	if (tally->used + BATCH_SIZE >= tally->slot_count / 3)
		TRY(double_slots(tally));
	for (const struct sample_place *place = places; place < places + place_count; place++) {
		uint64_t time = feed_time(input->feed, input->held, place->position, place->time);

		if (place->time < input->time_from || place->time > input->time_until)
			continue;
		if (place->tid != task->tid || place->pid != task->pid || time < task->from ||
		    time > task->until)
			TRY(switch_task(tally, input, place, time, task));

		struct flat_count count = { place->ip,      task->id, place->event,
			                    place->cpumode, 1,        place->period };

		counts[kept] = count;
		hashes[kept] = hash_of(&count);
		__builtin_prefetch(&tally->slots[hashes[kept++] & (tally->slot_count - 1)]);
	}
	for (size_t i = 0; i < kept; i++) {
		struct flat_count *slot = find_slot(tally, &counts[i], hashes[i]);

		if (slot->samples++) {
			overflowed |= __builtin_add_overflow(slot->period, counts[i].period,
			                                     &slot->period);
		} else {
			*slot = counts[i];
			tally->used++;
		}
	}
	return overflowed ? error_period_overflow() : NULL;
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
