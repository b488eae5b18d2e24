/*
 * Addresses become frames, and the counts that then agree are merged: where frames are functions,
 * few are left. Only those are given names and written out as whole stacks.
 */
#include "profile/snapshot.h"

#include "profile/count_frames.h"
#include "profile/skid.h"

struct named_frame {
	struct frame_sites sites; /* Its count is 0 until it is named. */
	enum {
		FILTER_UNASKED,
		FILTER_KEEPS,
		FILTER_REMOVES
	} verdict;
};

/* A record of `merged`, whose key has a frame's id for its address, and chains of `frame_chains`.
 */
struct merged_count {
	struct count_key key;
	struct weight weight;
};

struct merged_counts {
	struct merged_count *items;
	size_t count;
};

struct snapshot {
	struct tally *tally;
	const struct stack_options *options;
	const struct frame_table *frames;
	struct named_stacks *named;

	struct word_table frame_chains; /* A length in words, then frames' ids. */
	struct word_table merged;
	struct count_batch waiting;
	bool has_skid;
	VECTOR(struct named_frame) named_frames;
	struct address_vector words;
	VECTOR(uint32_t) callers;
};

static void snapshot_free(struct snapshot *snapshot)
{
	word_table_free(&snapshot->frame_chains);
	word_table_free(&snapshot->merged);
	vector_free(&snapshot->named_frames);
	vector_free(&snapshot->words);
	vector_free(&snapshot->callers);
}

void named_stacks_free(struct named_stacks *named)
{
	vector_free(&named->events);
	vector_free(&named->stacks);
	vector_free(&named->sites);
	vector_free(&named->waits);
	vector_free(&named->labels);
	vector_free(&named->parents);
	vector_free(&named->trace_values);
	place_table_free(&named->places);
}

static struct pmukit_error *cover_frames(struct snapshot *snapshot)
{
	TRY(vector_reserve(&snapshot->named_frames, snapshot->frames->frames.count));
	while (snapshot->named_frames.count < snapshot->frames->frames.count)
		TRY(vector_push(&snapshot->named_frames, (struct named_frame){ 0 }));
	return NULL;
}

/* Gives a chain of the tally's, as its value, the position plus one of its chain of frames. */
static struct pmukit_error *look_up_chain(struct snapshot *snapshot, uint64_t *chain)
{
	struct word_table *frame_chains = &snapshot->frame_chains;
	size_t known_frames = snapshot->frames->frames.count;
	uint64_t *value = chain + chain[0], *words;
	size_t count = 1;

	TRY(vector_reserve(&snapshot->words, chain[0]));
	words = snapshot->words.items;
	for (const uint64_t *at = chain + 1; at < value;) {
		uint64_t run = *at++;

		for (uint32_t i = 0, frame; i < (uint32_t)run; i++) {
			TRY(code_map_frame(&snapshot->tally->code,
			                   (struct code_address){ *at++, run >> 32 }, true,
			                   &frame));
			words[count++] = frame;
		}
	}
	words[0] = count;
	TRY(word_table_reserve(frame_chains, 1, count));
	/* With a frame that is new, it has no equal. Should one follow, two stacks stay unmerged.
	 */
	*value = 1 + (snapshot->frames->frames.count > known_frames
	                      ? word_table_append(frame_chains, words, count, 0)
	                      : word_table_add(frame_chains, words, count, 0,
	                                       hash_words(words, count)));
	return NULL;
}

static inline struct pmukit_error *frames_of_chain(struct snapshot *snapshot, uint32_t *position)
{
	uint64_t *chain = snapshot->tally->chains.pool.items + *position - 1;

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a position implies chains.
	if (!chain[chain[0]])
		TRY(look_up_chain(snapshot, chain));
	*position = chain[chain[0]];
	return NULL;
}

/* A chain that ends in a stray word is likely to miss the cache as that word becomes a frame. */
static inline void fetch_chain_end(const struct snapshot *snapshot, uint32_t position)
{
	const uint64_t *chain = snapshot->tally->chains.pool.items + position - 1;

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as above.
	if (!chain[chain[0]])
		frame_fetch_unmapped(snapshot->frames, PERF_RECORD_MISC_USER, chain[chain[0] - 1]);
}

static uint32_t first_frame(const struct snapshot *snapshot, uint32_t chain)
{
	return snapshot->frame_chains.pool.items[chain];
}

static struct pmukit_error *filter_frame(struct snapshot *snapshot, uint32_t id, bool *is_kept)
{
	TRY(cover_frames(snapshot));

	const struct frame *frame = &snapshot->frames->frames.items[id];
	struct named_frame *named = &snapshot->named_frames.items[id];

	if (named->verdict == FILTER_UNASKED)
		named->verdict =
			filter_keeps_place(snapshot->tally->filter, snapshot->tally->code.symbols,
		                           frame->binary, frame->location.symbol)
				? FILTER_KEEPS
				: FILTER_REMOVES;
	*is_kept |= named->verdict == FILTER_KEEPS;
	return NULL;
}

/* For a key that has its frame. */
static struct pmukit_error *look_up_callers(struct snapshot *snapshot, struct count_key *key,
                                            bool *is_kept)
{
	bool of_branches = snapshot->tally->options->detail == PROFILE_BRANCHES;
	uint32_t *interrupted = &key->chains[CHAIN_INTERRUPTED];

	*is_kept = !filter_has_places(snapshot->tally->filter);
	if (!*is_kept)
		TRY(filter_frame(snapshot, key->address, is_kept));
	for (size_t part = 0; part < CHAIN_PARTS; part++)
		if (key->chains[part] && (*is_kept || of_branches))
			TRY(frames_of_chain(snapshot, &key->chains[part]));
	if (!*is_kept && of_branches)
		TRY(filter_frame(snapshot, first_frame(snapshot, key->chains[CHAIN_USER]),
		                 is_kept));
	if (*is_kept && *interrupted &&
	    frames_share_function(snapshot->frames, key->address,
	                          first_frame(snapshot, *interrupted)))
		*interrupted = 0;
	snapshot->has_skid |= *is_kept && *interrupted;
	return NULL;
}

/* For one that has no equal so far, as its chain has a new frame. */
static struct pmukit_error *append_count(struct snapshot *snapshot,
                                         const struct waiting_count *count)
{
	struct word_table *merged = &snapshot->merged;

	TRY(vector_reserve(&merged->pool, merged->pool.count + STACK_KEY_WORDS + WEIGHT_WORDS));

	uint32_t position = word_table_append(merged, count->words, STACK_KEY_WORDS, WEIGHT_WORDS);

	memcpy(merged->pool.items + position + STACK_KEY_WORDS, &count->weight,
	       sizeof(count->weight));
	return NULL;
}

/* Counts of single addresses in slices of time hardly ever agree, so that is not worth a search. */
static bool stays_unmerged(const struct snapshot *snapshot)
{
	return !snapshot->frames->by_function && snapshot->options->counting.time_step;
}

static struct pmukit_error *merge_count(struct snapshot *snapshot, struct waiting_count count,
                                        uint32_t frame)
{
	const struct tally *tally = snapshot->tally;
	struct event_total *event =
		&snapshot->named->events.items[tally_context(tally, count.key.context)->event];
	bool is_kept = may_be_kept(tally, &count.key);

	if (count.weight.period > UINT64_MAX - event->whole.period)
		return error_period_overflow();
	weight_add(&event->whole, count.weight.samples, count.weight.period);
	count.key.region = 0;
	count.key.address = frame;

	size_t known_frames = snapshot->frames->frames.count;

	if (is_kept)
		TRY(look_up_callers(snapshot, &count.key, &is_kept));
	if (!is_kept)
		return NULL;
	weight_add(&event->kept, count.weight.samples, count.weight.period);
	if (count.key.user_stack)
		snapshot->named->user_stacks += count.weight.samples;
	if (count.key.user_stack == USER_STACK_BROKEN)
		snapshot->named->broken_stacks += count.weight.samples;
	count.key.skipped = 0;
	if (snapshot->frames->frames.count > known_frames || stays_unmerged(snapshot))
		return append_count(snapshot, &count);
	snapshot->waiting.items[snapshot->waiting.count++] = count;
	if (snapshot->waiting.count < COUNTS_IN_A_BATCH)
		return NULL;
	return counts_add(&snapshot->merged, &snapshot->waiting, STACK_KEY_WORDS);
}

/*
 * Room that is never touched costs nothing, and growing would copy. The last snapshot merges counts
 * where they lie, since each is read before anything is written over it.
 */
static struct pmukit_error *make_room(struct snapshot *snapshot, bool is_last,
                                      const uint64_t **counts)
{
	struct tally *tally = snapshot->tally;
	size_t words = (tally->counts.count + COUNTS_IN_A_BATCH) * (STACK_KEY_WORDS + WEIGHT_WORDS);

	*counts = tally->counts.pool.items;
	TRY(vector_reserve(&snapshot->frame_chains.pool, tally->chains.pool.count));
	TRY(vector_reserve(&tally->code.frames->frames, tally->chains.count));
	if (!is_last || tally->key_words != STACK_KEY_WORDS)
		return NULL;
	TRY(vector_reserve(&tally->counts.pool, words));
	free(TAKE(tally->counts.slots));
	snapshot->merged.pool.capacity = tally->counts.pool.capacity;
	*counts = snapshot->merged.pool.items = TAKE(tally->counts.pool.items);
	return NULL;
}

static struct pmukit_error *merge_counts(struct snapshot *snapshot, bool is_last)
{
	struct tally *tally = snapshot->tally;
	uint64_t *chains = tally->chains.pool.items;
	AUTO_FREE uint32_t *frames = calloc(tally->counts.count + 1, sizeof(*frames));
	size_t words = tally->key_words, last = tally->counts.count - 1;
	const uint64_t *counts;

	TRY_ALLOC(frames);
	TRY(look_up_places(tally, frames));
	TRY(make_room(snapshot, is_last, &counts));
	/* Those of an earlier snapshot. */
	for (size_t at = 0; at < tally->chains.pool.count; at += chains[at] + CHAIN_VALUE_WORDS)
		chains[at + chains[at]] = 0;
	for (size_t i = 0; i < tally->counts.count; i++) {
		struct count_key later =
			read_count(counts, words, MIN(i + 2 * FETCHED_AHEAD, last)).key;
		struct count_key soon = read_count(counts, words, MIN(i + FETCHED_AHEAD, last)).key;

		for (size_t part = 0; chains && part < CHAIN_PARTS; part++)
			__builtin_prefetch(chains + later.chains[part]);
		if (soon.chains[CHAIN_USER])
			fetch_chain_end(snapshot, soon.chains[CHAIN_USER]);
		TRY(merge_count(snapshot, read_count(counts, words, i), frames[i]));
	}
	return counts_add(&snapshot->merged, &snapshot->waiting, STACK_KEY_WORDS);
}

/* Fills `callers`, from the innermost. */
static struct pmukit_error *list_callers(struct snapshot *snapshot, const struct count_key *key)
{
	snapshot->callers.count = 0;
	for (size_t part = 0; part < CHAIN_PARTS; part++) {
		if (!key->chains[part])
			continue;

		const uint64_t *chain = snapshot->frame_chains.pool.items + key->chains[part] - 1;

		TRY(vector_reserve(&snapshot->callers, snapshot->callers.count + chain[0]));
		for (size_t i = 1; i < chain[0]; i++)
			snapshot->callers.items[snapshot->callers.count++] = chain[i];
	}
	return NULL;
}

static struct pmukit_error *undo_skid(struct snapshot *snapshot, struct merged_counts counts)
{
	AUTO(known_calls_free) struct known_calls calls = { .frames = snapshot->frames };

	vector_for_each(count, &counts)
		if (count->key.chains[CHAIN_INTERRUPTED])
			TRY(known_calls_ask_for(&calls, count->key.address));
	vector_for_each(count, &counts) {
		uint32_t callee = count->key.address;
		bool is_sure = !count->key.chains[CHAIN_INTERRUPTED];

		TRY(list_callers(snapshot, &count->key));
		vector_for_each(caller, &snapshot->callers) {
			if (is_sure)
				TRY(known_calls_add(&calls, *caller, callee,
				                    count->weight.samples));
			is_sure = true;
			callee = *caller;
		}
	}
	vector_for_each(count, &counts) {
		if (!count->key.chains[CHAIN_INTERRUPTED])
			continue;
		TRY(list_callers(snapshot, &count->key));
		count->key.skipped =
			skidded_frames(&calls, count->key.address, snapshot->callers.items,
		                       snapshot->callers.count);
	}
	return NULL;
}

static struct pmukit_error *name_frame(struct snapshot *snapshot, const struct frame *frame,
                                       struct frame_sites *sites)
{
	const struct naming_options *options = &snapshot->options->naming;
	struct place_table *places = &snapshot->named->places;
	bool is_stray = !frame->binary && frame->cpumode == PERF_RECORD_MISC_USER;

	TRY(is_stray && !options->source_lines && !options->keeps_frames
	            ? place_table_add_stray(places, frame->location.address, sites)
	            : place_table_add_frame(places, snapshot->tally->analysis, options, frame,
	                                    sites));
	if (is_stray && frame->location.address == MERGED_STRAYS &&
	    snapshot->options->counting.merges_strays)
		places->places.items[places->sites.items[sites->own].place].raw_name = "[unknown]";
	return NULL;
}

static inline struct pmukit_error *add_sites(struct snapshot *snapshot, uint32_t frame)
{
	struct frame_sites *sites = &snapshot->named_frames.items[frame].sites;

	if (!sites->count)
		TRY(name_frame(snapshot, &snapshot->frames->frames.items[frame], sites));
	for (uint32_t call = 0; call < sites->count; call++)
		TRY(vector_push(&snapshot->named->sites, sites->first + call));
	return NULL;
}

/* A context's names, which many stacks share. */
struct context_names {
	uint32_t comm, cgroup, wait;
	bool are_known;
};

static struct pmukit_error *add_wait(struct named_stacks *named,
                                     const struct sample_context *context)
{
	struct named_wait wait = { .waker_tid = context->waker_tid,
		                   .is_off_cpu = context->state != THREAD_RUNNING };
	const char *nobody = context->state > THREAD_RUNNABLE ? "[unknown]" : "-";

	TRY(place_table_add_name(&named->places, thread_state_name(context->state), &wait.state));
	TRY(place_table_add_name(&named->places, context->waker ?: nobody, &wait.waker));
	TRY(place_table_add_name(&named->places, context->waker_stack ?: nobody,
	                         &wait.waker_stack));
	return vector_push(&named->waits, wait);
}

static struct pmukit_error *add_stack(struct snapshot *snapshot, const struct merged_count *count,
                                      struct context_names *names)
{
	const struct sample_context *context = tally_context(snapshot->tally, count->key.context);
	struct named_stacks *named = snapshot->named;
	struct event_total *event = &named->events.items[context->event];
	unsigned most_frames = snapshot->options->most_frames;
	size_t first = named->sites.count;

	if (!names->are_known) {
		TRY(place_table_add_name(&named->places, context->comm, &names->comm));
		TRY(place_table_add_name(&named->places, context->cgroup ?: UNKNOWN_CGROUP,
		                         &names->cgroup));
		names->wait = named->waits.count;
		if (snapshot->options->counting.is_wall_time)
			TRY(add_wait(named, context));
		names->are_known = true;
	}
	TRY(list_callers(snapshot, &count->key));
	if (most_frames && snapshot->tally->options->detail != PROFILE_BRANCHES)
		snapshot->callers.count =
			MIN(snapshot->callers.count, (size_t)count->key.skipped + most_frames - 1);
	TRY(add_sites(snapshot, count->key.address));
	for (size_t i = count->key.skipped; i < snapshot->callers.count; i++) {
		uint32_t caller = snapshot->callers.items[i];

		if (!snapshot->tally->filter->needs_symbol ||
		    is_resolved(snapshot->frames->frames.items[caller].location.symbol))
			TRY(add_sites(snapshot, caller));
	}
	TRY(tally_check_memory(snapshot->tally, named->sites.count * sizeof(*named->sites.items)));
	if (named->sites.count > INT32_MAX)
		return error_new(PMUKIT_LIMIT,
		                 "the distinct stacks have more than %d frames; use --max-stack",
		                 INT32_MAX);
	named->stacks.items[event->first_stack + event->stack_count++] = (struct named_stack){
		.samples = count->weight.samples,
		.period = count->weight.period,
		.time = context->time,
		.comm = names->comm,
		.cgroup = names->cgroup,
		.wait = names->wait,
		.pid = context->pid,
		.tid = context->tid,
		.cpu = context->cpu,
		.own_site = snapshot->named_frames.items[count->key.address].sites.own,
		.first = first,
		.depth = named->sites.count - first,
		.trace = context->trace,
		.event = context->event,
		.mispredicted = context->mispredicted,
	};
	return NULL;
}

static struct pmukit_error *add_stacks(struct snapshot *snapshot, struct merged_counts counts)
{
	struct named_stacks *named = snapshot->named;
	AUTO_FREE struct context_names *names =
		calloc(snapshot->tally->contexts.keys.count + 1, sizeof(*names));
	uint32_t first = 0;

	TRY_ALLOC(names);
	TRY(cover_frames(snapshot));
	TRY(vector_reserve(&named->stacks, counts.count));
	TRY(vector_reserve(&named->places.sites, snapshot->frames->frames.count));
	TRY(vector_reserve(&named->places.places, snapshot->frames->frames.count));
	vector_for_each(count, &counts)
		named->events.items[tally_context(snapshot->tally, count->key.context)->event]
			.stack_count++;
	vector_for_each(event, &named->events) {
		event->first_stack = first;
		first += event->stack_count;
		event->stack_count = 0;
	}
	for (size_t i = 0; i < counts.count; i++) {
		const struct count_key *soon =
			&counts.items[MIN(i + FETCHED_AHEAD, counts.count - 1)].key;

		for (size_t part = 0; part < CHAIN_PARTS; part++)
			if (soon->chains[part])
				__builtin_prefetch(snapshot->frame_chains.pool.items +
				                   soon->chains[part]);
		__builtin_prefetch(&snapshot->named_frames.items[soon->address]);
		TRY(add_stack(snapshot, &counts.items[i], &names[counts.items[i].key.context]));
	}
	named->stacks.count = counts.count;
	return NULL;
}

struct pmukit_error *snapshot_take(struct tally *tally, const struct stack_options *options,
                                   bool is_last, struct named_stacks *named)
{
	const struct analysis *analysis = tally->analysis;
	AUTO(snapshot_free)
	struct snapshot snapshot = {
		.tally = tally, .options = options, .frames = tally->code.frames, .named = named
	};

	if (options->counting.is_wall_time)
		TRY(vector_push(&named->events, (struct event_total){ .name = WALL_TIME_EVENT }));
	for (size_t i = 0; !options->counting.is_wall_time && i < analysis->header->events.count;
	     i++)
		TRY(vector_push(&named->events,
		                (struct event_total){ .name = analysis->event_names[i] }));
	TRY(merge_counts(&snapshot, is_last));

	struct merged_counts counts = { (void *)snapshot.merged.pool.items,
		                        snapshot.merged.pool.count /
		                                (STACK_KEY_WORDS + WEIGHT_WORDS) };

	/* Nothing more is looked up in these, so the names can have this memory. */
	free(TAKE(snapshot.merged.slots));
	free(TAKE(snapshot.frame_chains.slots));
	if (is_last) {
		word_table_free(&tally->counts);
		word_table_free(&tally->chains);
		word_table_free(&tally->code.frames->ids);
		word_table_free(&tally->code.frames->addresses);
	}
	if (snapshot.has_skid)
		TRY(undo_skid(&snapshot, counts));
	return add_stacks(&snapshot, counts);
}
