#include "profile/tally.h"

#define WORDS_PER_BRANCH 3

void tally_free(struct tally *tally)
{
	free(TAKE(tally->slots));
	tally->slot_count = tally->used = tally->bytes = 0;
	arena_free(&tally->arena);
	vector_free(&tally->scratch);
}

/* Each word's product is independent of the others, so a deep stack hashes at a word a cycle. */
static inline uint64_t hash_key(const struct raw_key *key, const unaligned_u64 *words, size_t count)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash =
		(key->ip + ((uint64_t)key->task.tid << 32)) * odd +
		((uintptr_t)key->task.user + ((uint64_t)key->cpu << 44) + key->event) * (odd >> 1) +
		(key->time + (uintptr_t)key->task.comm + ((uintptr_t)key->task.kernel << 16)) *
			0x10001;

	for (size_t i = 0; i < count; i++)
		hash = (hash << 7 | hash >> 57) + words[i] * odd;
	hash = (hash ^ hash >> 32) * odd;
	return hash ^ hash >> 32;
}

static struct pmukit_error *double_slots(struct tally *tally)
{
	size_t count = MAX(tally->slot_count * 2, 1024);
	struct raw_count **slots = calloc(count, sizeof(*slots));

	TRY_ALLOC(slots);
	for (size_t old = 0; old < tally->slot_count; old++) {
		struct raw_count *counted = tally->slots[old];
		size_t i = counted ? counted->hash : 0;

		while (counted && slots[i & (count - 1)])
			i++;
		if (counted)
			slots[i & (count - 1)] = counted;
	}
	free(tally->slots);
	tally->slots = slots;
	tally->slot_count = count;
	return NULL;
}

static struct pmukit_error *add(struct tally *tally, const struct raw_key *key,
                                const unaligned_u64 *words, size_t count, uint64_t period)
{
	uint64_t hash = hash_key(key, words, count);
	size_t size = count * sizeof(*words);
	struct raw_count **slot;

	if (tally->used >= tally->slot_count / 2)
		TRY(double_slots(tally));
	for (size_t i = hash; *(slot = &tally->slots[i & (tally->slot_count - 1)]); i++) {
		struct raw_count *counted = *slot;

		if (counted->hash == hash && counted->word_count == count &&
		    !memcmp(&counted->key, key, sizeof(*key)) &&
		    (!count || !memcmp(counted->words, words, size))) {
			counted->samples++;
			counted->period += period;
			return NULL;
		}
	}
	TRY_ALLOC(*slot = arena_alloc(&tally->arena, 1, sizeof(**slot) + size));
	**slot = (struct raw_count){ 1, period, hash, count, *key };
	if (count)
		memcpy((*slot)->words, words, size);
	tally->used++;
	tally->bytes += sizeof(**slot) + size;
	return NULL;
}

static struct pmukit_error *add_branches(struct tally *tally, struct raw_key *key,
                                         const struct sample *sample)
{
	for (size_t i = 0; i < sample->branch_count; i++) {
		const unaligned_u64 *branch = &sample->branches[i * WORDS_PER_BRANCH];

		key->ip = branch[0];
		key->flag = branch[2] & 1;
		TRY(add(tally, key, &branch[1], 1, 1));
	}
	return NULL;
}

static struct pmukit_error *add_sample(struct tally *tally, const struct sample *sample,
                                       uint64_t time)
{
	const struct analysis *analysis = tally->feed->analysis;
	const struct profile_options *options = tally->options;
	struct raw_stack stack = { 0 };
	struct raw_key key = {
		.task = *tasks_view(analysis->tasks, &tally->tasks, sample->pid, sample->tid, time),
		.ip = sample->ip,
		.time = options->time_step ? sample->time - sample->time % options->time_step : 0,
		.cpu = options->by_cpu ? sample->cpu : NO_ID,
		.event = sample->event->index,
		.cpumode = sample->cpumode,
	};

	if (options->detail == PROFILE_BRANCHES)
		return add_branches(tally, &key, sample);
	if (options->detail == PROFILE_STACKS)
		TRY(sample_stack(analysis, &key.task, sample, &tally->scratch, &stack));
	key.flag = stack.is_cut;
	if (!sample->read_count)
		return add(tally, &key, stack.words, stack.count, sample->period);
	for (uint32_t i = 0; i < sample->read_count; i++) {
		const struct recorded_event *event;
		uint64_t period;

		if (!sample_read_value(analysis->recording, sample, i, &event, &period))
			continue;
		key.event = event->index;
		TRY(add(tally, &key, stack.words, stack.count, period));
	}
	return NULL;
}

static struct pmukit_error *add_samples(struct tally *tally, const struct held_window *held,
                                        const struct window *window)
{
	const struct recording *recording = tally->feed->analysis->recording;
	uint64_t from = tally->options->time_from, until = tally->options->time_until ?: UINT64_MAX;
	struct perf_event_header header;
	struct sample sample;

	for (size_t at = 0; at < window->size; at += header.size) {
		header = record_header(window->bytes + at);
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		TRY(sample_decode(recording, window, window->bytes + at, &sample));
		if (sample.time >= from && sample.time <= until)
			TRY(add_sample(tally, &sample,
			               feed_time(tally->feed, held, at, sample.time)));
	}
	return NULL;
}

struct pmukit_error *tally_window(struct tally *tally, const struct held_window *held)
{
	struct window window;

	if (!held->window.sample_count)
		return NULL;

	struct pmukit_error *error =
		feed_load(tally->feed, held, &window) ?: add_samples(tally, held, &window);

	feed_unload(held, &window);
	return error;
}
