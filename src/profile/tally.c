#include "profile/tally.h"

#include "profile/stacks.h"

#define STACKS_ALLOWANCE (64 << 20)

_Static_assert(MAX_RECORDED_EVENTS <= UINT16_MAX, "places and stacks hold an event in 16 bits");

void tally_start(struct tally *tally, const struct analysis *analysis, const struct filter *filter,
                 const struct profile_options *options, struct frame_table *frames)
{
	const struct recording_header *header = analysis->header;
	bool is_flat = options->detail == PROFILE_FLAT || options->detail == PROFILE_TOTALS;

	tally->analysis = analysis;
	tally->filter = filter;
	tally->options = options;
	tally->code.symbols = analysis->symbols;
	tally->code.frames = frames;
	tally->key_words = is_flat ? FLAT_KEY_WORDS : STACK_KEY_WORDS;
	tally->reads_cpu = options->by_cpu || filter->cpus.count;
	tally->reads_cgroup = recording_samples(header, PERF_SAMPLE_CGROUP);
	tally->needs_only_places = is_flat && !options->trace_of && !tally->reads_cpu &&
	                           !tally->reads_cgroup &&
	                           !recording_samples(header, PERF_SAMPLE_READ);
}

void tally_reset(struct tally *tally)
{
	word_table_free(&tally->counts);
	word_table_free(&tally->chains);
	intern_table_free(&tally->contexts);
	intern_table_free(&tally->unnamed_threads);
}

void tally_free(struct tally *tally)
{
	tally_reset(tally);
	code_map_free(&tally->code);
	vector_free(&tally->scratch);
	vector_free(&tally->chain_words);
}

struct pmukit_error *tally_check_memory(const struct tally *tally, size_t more)
{
	size_t bytes = word_table_bytes(&tally->counts) + word_table_bytes(&tally->chains) +
	               tally->contexts.keys.count * sizeof(struct sample_context);

	/* Naming them and making rows takes as much again. */
	return analysis_check_memory(tally->analysis, 2 * (bytes + more), STACKS_ALLOWANCE,
	                             "its distinct stacks");
}

static struct pmukit_error *name_thread(struct tally *tally, const struct task_view *task,
                                        const char **comm)
{
	char buffer[COMM_BUFFER_SIZE];
	uint32_t id;

	*comm = task_comm(task, buffer);
	if (task->comm)
		return NULL;
	TRY(intern_add(&tally->unnamed_threads, buffer, strlen(buffer), &id));
	*comm = tally->unnamed_threads.keys.items[id].bytes;
	return NULL;
}

/* Fills the rest of `recent`, which has the sample's thread, event, CPU and cgroup. */
static struct pmukit_error *find_context(struct tally *tally, struct recent_context *recent,
                                         uint64_t time, uint64_t recorded_time)
{
	const struct profile_options *options = tally->options;
	const struct tasks *tasks = tally->analysis->tasks;
	const struct cached_view *found =
		tasks_view_span(tasks, &tally->tasks, recent->pid, recent->tid, time);
	struct sample_context context = {
		.cgroup = tally->reads_cgroup ? tasks_cgroup(tasks, recent->cgroup) : NULL,
		.pid = options->merges_threads ? NO_ID : recent->pid,
		.tid = options->merges_threads ? NO_ID : recent->tid,
		.cpu = options->by_cpu ? recent->cpu : NO_ID,
		.event = recent->event,
	};

	recent->from = found->from;
	recent->until = found->until;
	if (options->time_step) {
		context.time = recorded_time - recorded_time % options->time_step;
		/* With no time of its own, the next sample may be in any slice. */
		recent->from = tally->source->is_timed ? MAX(recent->from, context.time) : time;
		recent->until = tally->source->is_timed
		                        ? context.time + MIN(recent->until - context.time,
		                                             options->time_step - 1)
		                        : time;
	}
	code_spaces_set(&recent->spaces, &found->view);
	TRY(name_thread(tally, &found->view, &context.comm));
	context.is_kept =
		filter_keeps_thread(tally->filter, context.comm, recent->pid, recent->tid) &&
		filter_keeps_cgroup(tally->filter, context.cgroup);
	recent->is_kept = context.is_kept;
	return intern_add(&tally->contexts, &context, sizeof(context), &recent->context);
}

static inline struct pmukit_error *context_of(struct tally *tally, const struct held_window *held,
                                              const struct sample_place *place, int32_t cpu,
                                              uint64_t cgroup, const struct recent_context **found)
{
	uint64_t time = source_time(tally->source, held, place->position, place->time);
	struct recent_context *recent =
		&tally->recent[((uint32_t)place->tid + place->event * 17U + (uint32_t)cpu * 5) %
	                       ARRAY_SIZE(tally->recent)];

	*found = recent;
	if (recent->window == tally->windows && recent->tid == place->tid &&
	    recent->pid == place->pid && recent->event == place->event && recent->cpu == cpu &&
	    recent->cgroup == cgroup && time >= recent->from && time <= recent->until)
		return NULL;
	recent->window = tally->windows;
	recent->pid = place->pid;
	recent->tid = place->tid;
	recent->event = place->event;
	recent->cpu = cpu;
	recent->cgroup = cgroup;
	return find_context(tally, recent, time, place->time);
}

static struct pmukit_error *intern_waiting_chains(struct tally *tally)
{
	const struct waiting_chain *end = tally->waiting_chains + tally->waiting_chain_count;
	struct word_table *chains = &tally->chains;

	TRY(word_table_reserve(chains, tally->waiting_chain_count,
	                       tally->chain_words.count +
	                               tally->waiting_chain_count * CHAIN_VALUE_WORDS));
	for (const struct waiting_chain *chain = tally->waiting_chains; chain < end; chain++)
		word_table_fetch_slot(chains, chain->hash);
	for (const struct waiting_chain *chain = tally->waiting_chains; chain < end; chain++)
		word_table_fetch_key(chains, chain->hash);
	for (const struct waiting_chain *chain = tally->waiting_chains; chain < end; chain++) {
		const uint64_t *words = tally->chain_words.items + chain->start;

		*chain->position =
			1 + word_table_add(chains, words, words[0], CHAIN_VALUE_WORDS, chain->hash);
	}
	tally->waiting_chain_count = tally->chain_words.count = 0;
	return NULL;
}

static struct pmukit_error *count_waiting(struct tally *tally)
{
	if (tally->key_words == FLAT_KEY_WORDS)
		return counts_add(&tally->counts, &tally->waiting, FLAT_KEY_WORDS);
	TRY(intern_waiting_chains(tally));
	return counts_add(&tally->counts, &tally->waiting, STACK_KEY_WORDS);
}

static inline struct pmukit_error *locate(struct tally *tally, const struct recent_context *recent,
                                          uint8_t cpumode, uint64_t address, uint64_t time,
                                          struct code_address *code)
{
	return code_map_find(&tally->code, &recent->spaces, cpumode, address, time ?: UNKNOWN_TIME,
	                     code);
}

/* Makes the next waiting sample, with no callers. There must be room. */
static inline struct pmukit_error *add_place(struct tally *tally,
                                             const struct recent_context *recent,
                                             const struct sample_place *place)
{
	struct waiting_count *waiting = &tally->waiting.items[tally->waiting.count++];
	struct code_address code = { 0 };

	if (recent->is_kept && tally->options->detail != PROFILE_TOTALS)
		TRY(locate(tally, recent, place->cpumode, place->ip, place->time, &code));
	waiting->key = (struct count_key){ .context = recent->context,
		                           .region = code.region,
		                           .address = code.address };
	waiting->weight = (struct weight){ 1, place->period };
	return NULL;
}

/* Writes a chain at the end of `chain_words`, which has room. */
struct chain_writer {
	uint64_t *start, *run, *next;
};

static inline struct chain_writer begin_chain(struct tally *tally)
{
	uint64_t *start = tally->chain_words.items + tally->chain_words.count;

	return (struct chain_writer){ start, NULL, start + 1 };
}

static inline void add_frame(struct chain_writer *chain, struct code_address code)
{
	if (!chain->run || *chain->run >> 32 != code.region) {
		chain->run = chain->next++;
		*chain->run = (uint64_t)code.region << 32;
	}
	++*chain->run;
	*chain->next++ = code.address;
}

/* Gives it to the latest waiting sample, and begins another. */
static inline void end_chain(struct tally *tally, struct chain_writer *chain, enum chain_part part)
{
	size_t length = chain->next - chain->start;

	if (!chain->run)
		return;
	*chain->start = length;
	tally->waiting_chains[tally->waiting_chain_count++] = (struct waiting_chain){
		tally->chain_words.count, hash_words(chain->start, length),
		&tally->waiting.items[tally->waiting.count - 1].key.chains[part]
	};
	tally->chain_words.count += length;
	*chain = begin_chain(tally);
}

static inline struct pmukit_error *make_room_for_frames(struct tally *tally, size_t frames)
{
	return vector_reserve(&tally->chain_words,
	                      tally->chain_words.count + 2 * frames + CHAIN_PARTS + 1);
}

static struct pmukit_error *add_callers(struct tally *tally, const struct recent_context *recent,
                                        const struct sample *sample, struct raw_stack stack)
{
	TRY(make_room_for_frames(tally, stack.count));

	struct stack_walk walk = { .stack = stack, .cpumode = sample->cpumode };
	struct chain_writer chain = begin_chain(tally);
	enum chain_part part = CHAIN_KERNEL;
	struct code_address code;
	size_t user_frames = 0;
	bool has_caller = false, has_frame = stack_walk_next(&walk);

	/* User code that a precise sample caught may have entered the kernel before the interrupt.
	 */
	if (sample->cpumode == PERF_RECORD_MISC_USER && walk.address != sample->ip)
		while (has_frame && walk.cpumode == PERF_RECORD_MISC_KERNEL)
			has_frame = stack_walk_next(&walk);
	if (has_frame && walk.cpumode == sample->cpumode) {
		if (walk.address != sample->ip) {
			TRY(locate(tally, recent, walk.cpumode, walk.address, sample->time, &code));
			add_frame(&chain, code);
			end_chain(tally, &chain, CHAIN_INTERRUPTED);
		}
		user_frames = walk.cpumode == PERF_RECORD_MISC_USER;
		has_frame = stack_walk_next(&walk);
	}
	for (; has_frame; has_frame = stack_walk_next(&walk)) {
		bool in_user = walk.cpumode == PERF_RECORD_MISC_USER;

		if (in_user && part == CHAIN_KERNEL) {
			end_chain(tally, &chain, part);
			part = CHAIN_USER;
		}
		TRY(locate(tally, recent, walk.cpumode,
		           walk.address - (walk.is_return && walk.address), sample->time, &code));

		bool is_mapped = tally->code.regions.items[code.region].mapping.binary;

		if (!is_mapped && in_user && walk.is_return && tally->options->merges_strays)
			code.address = MERGED_STRAYS;
		add_frame(&chain, code);
		if (in_user && ++user_frames == 2)
			has_caller = is_mapped;
	}
	end_chain(tally, &chain, part);
	if (user_frames || stack.is_cut)
		tally->waiting.items[tally->waiting.count - 1].key.user_stack =
			has_caller && !stack.is_cut ? USER_STACK_WHOLE : USER_STACK_BROKEN;
	return NULL;
}

/* A branch record does not say whose addresses it holds. */
static uint8_t mode_of_branch_end(const struct recent_context *recent, uint64_t address)
{
	bool in_kernel = !task_find(&recent->spaces.task, PERF_RECORD_MISC_USER, address) &&
	                 task_find(&recent->spaces.task, PERF_RECORD_MISC_KERNEL, address);

	return in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static struct pmukit_error *add_branch(struct tally *tally, const struct recent_context *recent,
                                       uint64_t time, const unaligned_u64 *branch)
{
	struct code_address target;

	if (tally->waiting.count == COUNTS_IN_A_BATCH)
		TRY(count_waiting(tally));
	TRY(add_place(tally, recent,
	              &(struct sample_place){ .ip = branch[0],
	                                      .time = time,
	                                      .period = 1,
	                                      .cpumode = mode_of_branch_end(recent, branch[0]) }));
	if (!recent->is_kept)
		return NULL;
	if (branch[2] & 1) {
		struct sample_context context = *tally_context(tally, recent->context);

		context.mispredicted = true;
		TRY(intern_add(&tally->contexts, &context, sizeof(context),
		               &tally->waiting.items[tally->waiting.count - 1].key.context));
	}
	TRY(make_room_for_frames(tally, 1));
	TRY(locate(tally, recent, mode_of_branch_end(recent, branch[1]), branch[1], time, &target));

	struct chain_writer chain = begin_chain(tally);

	add_frame(&chain, target);
	end_chain(tally, &chain, CHAIN_USER);
	return NULL;
}

/* Gives the latest waiting sample a context with its trace. */
static struct pmukit_error *add_trace(struct tally *tally, const struct recent_context *recent,
                                      const struct sample *sample)
{
	const struct profile_options *options = tally->options;
	struct sample_context context = *tally_context(tally, recent->context);

	TRY(options->trace_of(options->trace_context, sample, &recent->spaces.task,
	                      &context.trace));
	return intern_add(&tally->contexts, &context, sizeof(context),
	                  &tally->waiting.items[tally->waiting.count - 1].key.context);
}

static struct pmukit_error *add_sample(struct tally *tally, const struct held_window *held,
                                       size_t position, const struct sample *sample)
{
	const struct analysis *analysis = tally->analysis;
	enum profile_detail detail = tally->options->detail;
	struct sample_place place = { sample->ip,           sample->time,   sample->period,
		                      sample->pid,          sample->tid,    position,
		                      sample->event->index, sample->cpumode };
	const struct recent_context *recent;
	struct raw_stack stack = { 0 };

	TRY(context_of(tally, held, &place, tally->reads_cpu ? sample->cpu : 0, sample->cgroup,
	               &recent));
	if (detail == PROFILE_BRANCHES) {
		for (size_t i = 0; i < sample->branch_count; i++)
			TRY(add_branch(tally, recent, sample->time,
			               &sample->branches[i * WORDS_PER_BRANCH]));
		return NULL;
	}
	if (detail == PROFILE_STACKS && recent->is_kept)
		TRY(sample_stack(analysis, &recent->spaces.task, sample, &tally->scratch, &stack));
	for (uint32_t i = 0; i < MAX(sample->read_count, 1); i++) {
		const struct recorded_event *event;

		if (sample->read_count) {
			if (!sample_read_value(analysis->recording, sample, i, &event,
			                       &place.period))
				continue;
			place.event = event->index;
			TRY(context_of(tally, held, &place, recent->cpu, sample->cgroup, &recent));
		}
		if (tally->waiting.count == COUNTS_IN_A_BATCH)
			TRY(count_waiting(tally));
		TRY(add_place(tally, recent, &place));
		if (tally->options->trace_of && recent->is_kept &&
		    place.event == sample->event->index)
			TRY(add_trace(tally, recent, sample));
		if (stack.count || stack.is_cut)
			TRY(add_callers(tally, recent, sample, stack));
	}
	return NULL;
}

static struct pmukit_error *add_samples(struct tally *tally, const struct held_window *held)
{
	const struct recording *recording = tally->analysis->recording;
	const struct window *window = &held->window;
	struct perf_event_header header;
	struct sample sample;

	for (size_t at = 0; at < window->size; at += header.size) {
		prefetch_records(window->bytes + at);
		header = record_header(window->bytes + at);
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		prefetch_large_record(window->bytes + at + header.size, header.size);
		TRY(sample_decode(recording, window, window->bytes + at, &sample));
		if (filter_keeps_time(tally->filter, sample.time) &&
		    (!tally->reads_cpu || filter_keeps_cpu(tally->filter, sample.cpu)))
			TRY(add_sample(tally, held, at, &sample));
	}
	return count_waiting(tally);
}

/* The commonest report needs only a few fields of each sample, which are decoded in runs. */
static struct pmukit_error *add_places(struct tally *tally, const struct held_window *held)
{
	struct sample_place places[COUNTS_IN_A_BATCH];

	for (size_t at = 0; at < held->window.size;) {
		size_t count = ARRAY_SIZE(places);

		TRY(decode_sample_places(tally->analysis->recording, &held->window, &at, places,
		                         &count));
		for (const struct sample_place *place = places; place < places + count; place++) {
			const struct recent_context *recent;

			if (!filter_keeps_time(tally->filter, place->time))
				continue;
			TRY(context_of(tally, held, place, 0, 0, &recent));
			TRY(add_place(tally, recent, place));
		}
		TRY(count_waiting(tally));
	}
	return NULL;
}

struct pmukit_error *tally_window(struct tally *tally, const struct source *source,
                                  const struct held_window *held)
{
	tally->source = source;
	tally->windows++;
	if (!held->window.sample_count)
		return NULL;
	return tally->needs_only_places ? add_places(tally, held) : add_samples(tally, held);
}

struct pmukit_error *tally_key_of(struct tally *tally, const struct sample *sample,
                                  const struct task_view *task, struct raw_stack stack,
                                  struct count_key *key)
{
	struct recent_context recent = { .is_kept = true };

	code_spaces_set(&recent.spaces, task);
	TRY(add_place(tally, &recent,
	              &(struct sample_place){ .ip = sample->ip,
	                                      .time = sample->time,
	                                      .cpumode = sample->cpumode }));
	if (tally->options->detail == PROFILE_STACKS && (stack.count || stack.is_cut))
		TRY(add_callers(tally, &recent, sample, stack) ?: intern_waiting_chains(tally));
	*key = tally->waiting.items[--tally->waiting.count].key;
	return NULL;
}

struct pmukit_error *tally_add_weight(struct tally *tally, struct sample_context *context,
                                      const struct count_key *key, struct weight weight)
{
	const struct filter *filter = tally->filter;
	struct waiting_count added = { .weight = weight };

	if (key)
		added.key = *key;
	else
		TRY(tally_key_of(tally, &(struct sample){ .cpumode = PERF_RECORD_MISC_USER },
		                 &(struct task_view){ 0 }, (struct raw_stack){ 0 }, &added.key));
	context->is_kept = filter_keeps_thread(filter, context->comm, context->pid, context->tid) &&
	                   filter_keeps_cgroup(filter, context->cgroup) &&
	                   filter_keeps_state(filter, context->state);
	TRY(intern_add(&tally->contexts, context, sizeof(*context), &added.key.context));
	tally->waiting.items[tally->waiting.count++] = added;
	TRY(count_waiting(tally));
	return tally_check_memory(tally, 0);
}

void tally_drop_context(struct tally *tally, uint32_t id)
{
	((struct sample_context *)tally_context(tally, id))->is_kept = false;
}
