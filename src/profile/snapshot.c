/*
 * Addresses become frames, and the counts that then agree are merged: where frames are functions,
 * few are left. Only those are given names and written out as whole stacks.
 */
#include "profile/snapshot.h"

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
	place_table_free(&named->places);
}

static struct pmukit_error *cover_frames(struct snapshot *snapshot)
{
	while (snapshot->named_frames.count < snapshot->frames->frames.count)
		TRY(vector_push(&snapshot->named_frames, (struct named_frame){ 0 }));
	return NULL;
}

/* Turns a chain of the tally's into one of frames. */
static struct pmukit_error *look_up_chain(struct snapshot *snapshot, uint32_t *position)
{
	uint64_t *chain = snapshot->tally->chains.pool.items + *position - 1,
		 *known = chain + chain[0];
	struct address_vector *words = &snapshot->words;
	uint64_t *end;

	if (*known) {
		*position = *known;
		return NULL;
	}
	TRY(vector_reserve(words, chain[0]));
	words->count = 1;
	for (const uint64_t *at = chain + 1; at < known;) {
		uint64_t run = *at++;

		for (uint32_t i = 0, frame; i < (uint32_t)run; i++) {
			TRY(code_map_frame(&snapshot->tally->code,
			                   (struct code_address){ *at++, run >> 32 }, &frame));
			words->items[words->count++] = frame;
		}
	}
	words->items[0] = words->count;
	TRY(word_table_value(&snapshot->frame_chains, words->items, words->count, 0, &end));
	*position = *known = end - words->count - snapshot->frame_chains.pool.items + 1;
	return NULL;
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

/* What the filters remove is not looked up, and so causes no notice. */
static struct pmukit_error *look_up_key(struct snapshot *snapshot, struct count_key *key,
                                        bool *is_kept)
{
	struct tally *tally = snapshot->tally;
	enum profile_detail detail = tally->options->detail;
	bool filters = filter_has_places(tally->filter);
	uint32_t frame = 0;

	*is_kept = !filters;
	/* Its keys have address 0, which is the id of this, its only frame. */
	if (detail == PROFILE_TOTALS)
		return frame_in_mapping(tally->code.frames, tally->code.symbols, NULL, 0, 0,
		                        UNKNOWN_TIME, &frame);
	if (filters && detail != PROFILE_BRANCHES &&
	    !filter_keeps_binary(tally->filter,
	                         tally->code.regions.items[key->region].mapping.binary))
		return NULL;
	TRY(code_map_frame(&tally->code, (struct code_address){ key->address, key->region },
	                   &frame));
	key->address = frame;
	key->region = 0;
	if (filters)
		TRY(filter_frame(snapshot, frame, is_kept));
	for (size_t part = 0; part < CHAIN_PARTS; part++)
		if (key->chains[part] && (*is_kept || detail == PROFILE_BRANCHES))
			TRY(look_up_chain(snapshot, &key->chains[part]));
	if (filters && detail == PROFILE_BRANCHES)
		TRY(filter_frame(snapshot, first_frame(snapshot, key->chains[CHAIN_USER]),
		                 is_kept));

	uint32_t *interrupted = &key->chains[CHAIN_INTERRUPTED];

	if (*is_kept && *interrupted &&
	    frames_share_function(snapshot->frames, frame, first_frame(snapshot, *interrupted)))
		*interrupted = 0;
	snapshot->has_skid |= *is_kept && *interrupted;
	return NULL;
}

static struct pmukit_error *merge_count(struct snapshot *snapshot, const uint64_t *record)
{
	const struct tally *tally = snapshot->tally;
	const uint64_t *counted = record + tally->key_words;
	union count_words count = { .words = { record[0], record[1] } };
	const struct sample_context *context = tally_context(tally, count.key.context);
	struct event_total *event = &snapshot->named->events.items[context->event];
	bool is_kept = false;
	uint64_t *sum;

	for (size_t i = FLAT_KEY_WORDS; i < tally->key_words; i++)
		count.words[i] = record[i];
	if (counted[1] > UINT64_MAX - event->whole.period)
		return error_period_overflow();
	weight_add(&event->whole, counted[0], counted[1]);
	if (context->is_kept)
		TRY(look_up_key(snapshot, &count.key, &is_kept));
	if (!is_kept)
		return NULL;
	weight_add(&event->kept, counted[0], counted[1]);
	TRY(word_table_value(&snapshot->merged, count.words, STACK_KEY_WORDS, WEIGHT_WORDS, &sum));
	event->stack_count += !sum[0];
	sum[0] += counted[0];
	sum[1] += counted[1];
	return NULL;
}

static struct pmukit_error *merge_counts(struct snapshot *snapshot)
{
	const struct tally *tally = snapshot->tally;
	uint64_t *chains = tally->chains.pool.items;

	/* Those of an earlier snapshot. */
	for (size_t at = 0; at < tally->chains.pool.count; at += chains[at] + CHAIN_VALUE_WORDS)
		chains[at + chains[at]] = 0;
	for (size_t at = 0; at < tally->counts.pool.count; at += tally->key_words + WEIGHT_WORDS)
		TRY(merge_count(snapshot, tally->counts.pool.items + at));
	return NULL;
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

static inline struct pmukit_error *add_sites(struct snapshot *snapshot, uint32_t frame)
{
	struct frame_sites *sites = &snapshot->named_frames.items[frame].sites;

	if (!sites->count)
		TRY(place_table_add_frame(
			&snapshot->named->places, snapshot->tally->source->analysis,
			&snapshot->options->naming, &snapshot->frames->frames.items[frame], sites));
	for (uint32_t call = 0; call < sites->count; call++)
		TRY(vector_push(&snapshot->named->sites, sites->first + call));
	return NULL;
}

/* A context's names, which many stacks share. */
struct context_names {
	uint32_t comm, cgroup;
	bool are_known;
};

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
		names->are_known = true;
	}
	TRY(list_callers(snapshot, &count->key));
	if (most_frames && snapshot->tally->options->detail != PROFILE_BRANCHES)
		snapshot->callers.count =
			MIN(snapshot->callers.count, (size_t)count->key.skipped + most_frames - 1);
	TRY(add_sites(snapshot, count->key.address));
	for (size_t i = count->key.skipped; i < snapshot->callers.count; i++)
		TRY(add_sites(snapshot, snapshot->callers.items[i]));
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
		.pid = context->pid,
		.tid = context->tid,
		.cpu = context->cpu,
		.own_site = snapshot->named_frames.items[count->key.address].sites.own,
		.first = first,
		.depth = named->sites.count - first,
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
	vector_for_each(event, &named->events) {
		event->first_stack = first;
		first += event->stack_count;
		event->stack_count = 0;
	}
	vector_for_each(count, &counts)
		TRY(add_stack(snapshot, count, &names[count->key.context]));
	named->stacks.count = counts.count;
	return NULL;
}

struct pmukit_error *snapshot_take(struct tally *tally, const struct stack_options *options,
                                   struct named_stacks *named)
{
	const struct analysis *analysis = tally->source->analysis;
	AUTO(snapshot_free)
	struct snapshot snapshot = {
		.tally = tally, .options = options, .frames = tally->code.frames, .named = named
	};

	named->user_stacks = tally->user_stacks;
	named->broken_stacks = tally->broken_stacks;
	for (size_t i = 0; i < analysis->header->events.count; i++)
		TRY(vector_push(&named->events,
		                (struct event_total){ .name = analysis->event_names[i] }));
	TRY(merge_counts(&snapshot));

	struct merged_counts counts = { (void *)snapshot.merged.pool.items, snapshot.merged.count };

	if (snapshot.has_skid)
		TRY(undo_skid(&snapshot, counts));
	return add_stacks(&snapshot, counts);
}
