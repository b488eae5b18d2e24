#include "profile/tally.h"

void tally_free(struct tally *tally)
{
	free(TAKE(tally->slots));
	tally->slot_count = tally->used = tally->bytes = 0;
	arena_free(&tally->arena);
	flat_tally_free(&tally->flat);
	vector_free(&tally->scratch);
}

/* Each word's product is independent of the others, so a deep stack hashes at a word a cycle. */
static inline uint64_t hash_key(const struct raw_key *key, const unaligned_u64 *words, size_t count)
{
	const uint64_t odd = HASH_MULTIPLIER;
	uint64_t hash =
		key->ip * odd +
		((uint64_t)key->task.pid << 32 | (uint32_t)key->task.tid) * (odd >> 3 | 1) +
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

static inline bool is_same(const struct raw_count *counted, const struct waiting_sample *sample)
{
	const unaligned_u64 *left = (const void *)&counted->key,
			    *right = (const void *)&sample->key;
	uint64_t difference = 0;

	if (counted->hash != sample->hash || counted->word_count != sample->word_count)
		return false;
	for (size_t i = 0; i < sizeof(struct raw_key) / sizeof(*left); i++)
		difference |= left[i] ^ right[i];
	for (size_t i = 0; i < sample->word_count; i++)
		difference |= counted->words[i] ^ sample->words[i];
	return !difference;
}

static inline struct pmukit_error *count_sample(struct tally *tally,
                                                const struct waiting_sample *sample)
{
	size_t size = sample->word_count * sizeof(*sample->words);
	struct raw_count **slot;

	for (size_t i = sample->hash; *(slot = &tally->slots[i & (tally->slot_count - 1)]); i++) {
		if (is_same(*slot, sample)) {
			(*slot)->samples++;
			return __builtin_add_overflow((*slot)->period, sample->period,
			                              &(*slot)->period)
			               ? error_period_overflow()
			               : NULL;
		}
	}
	TRY_ALLOC(*slot = arena_alloc(&tally->arena, 1, sizeof(**slot) + size));
	**slot = (struct raw_count){ 1, sample->period, sample->hash, sample->word_count,
		                     sample->key };
	if (size)
		memcpy((*slot)->words, sample->words, size);
	tally->used++;
	tally->bytes += sizeof(**slot) + size;
	return NULL;
}

static struct pmukit_error *count_waiting(struct tally *tally)
{
	struct waiting_sample *end = tally->waiting + tally->waiting_count;

	tally->waiting_count = 0;
	if (tally->used + WAITING_SAMPLES >= tally->slot_count / 3)
		TRY(double_slots(tally));
	for (struct waiting_sample *sample = tally->waiting; sample < end; sample++) {
		sample->hash = hash_key(&sample->key, sample->words, sample->word_count);
		__builtin_prefetch(&tally->slots[sample->hash & (tally->slot_count - 1)]);
	}
	for (struct waiting_sample *sample = tally->waiting; sample < end; sample++) {
		uintptr_t counted = (uintptr_t)tally->slots[sample->hash & (tally->slot_count - 1)];

		__builtin_prefetch((void *)counted);
		__builtin_prefetch((void *)(counted + CACHE_LINE));
		if (sample->word_count)
			__builtin_prefetch((void *)(counted + 2 * CACHE_LINE));
	}
	for (struct waiting_sample *sample = tally->waiting; sample < end; sample++)
		TRY(count_sample(tally, sample));
	return NULL;
}

static inline struct pmukit_error *add(struct tally *tally, const struct raw_key *key,
                                       const unaligned_u64 *words, size_t count, uint64_t period)
{
	tally->waiting[tally->waiting_count++] =
		(struct waiting_sample){ *key, words, count, period, 0 };
	/* The next sample would overwrite an unwound stack. */
	if (tally->waiting_count == WAITING_SAMPLES || (count && words == tally->scratch.items))
		return count_waiting(tally);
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
	if (options->detail == PROFILE_TOTALS)
		key.ip = key.cpumode = 0;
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

static struct pmukit_error *add_samples(struct tally *tally, const struct tally_input *input)
{
	const struct recording *recording = tally->feed->analysis->recording;
	const struct window *window = input->window;
	struct perf_event_header header;
	struct sample sample;

	for (size_t at = 0; at < window->size; at += header.size) {
		prefetch_records(window->bytes + at);
		header = record_header(window->bytes + at);
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		TRY(sample_decode(recording, window, window->bytes + at, &sample));
		if (sample.time >= input->time_from && sample.time <= input->time_until)
			TRY(add_sample(tally, &sample,
			               feed_time(tally->feed, input->held, at, sample.time)));
	}
	return count_waiting(tally);
}

static struct pmukit_error *add_window(struct tally *tally, const struct held_window *held,
                                       const struct window *window)
{
	struct tally_input input = {
		.feed = tally->feed,
		.held = held,
		.window = window,
		.tasks = &tally->tasks,
		.time_from = tally->options->time_from,
		.time_until = tally->options->time_until ?: UINT64_MAX,
	};

	if (!tally->is_flat)
		return add_samples(tally, &input);
	TRY(flat_tally_add(&tally->flat, &input));
	tally->bytes = flat_tally_bytes(&tally->flat);
	return NULL;
}

struct pmukit_error *tally_window(struct tally *tally, const struct held_window *held)
{
	struct window window;

	if (!held->window.sample_count)
		return NULL;

	struct pmukit_error *error =
		feed_load(tally->feed, held, &window) ?: add_window(tally, held, &window);

	feed_unload(held, &window);
	return error;
}
