/* What a tally that is kept between snapshots can do besides counting. */
#include "profile/tally.h"

/* A count is forgotten when it has faded to this share of a sample. */
#define FADED_AWAY 0.125

static uint64_t *record_at(const struct tally *tally, size_t index)
{
	return tally->counts.pool.items + index * (tally->key_words + WEIGHT_WORDS);
}

static bool is_wanted(const struct sample_context *context, uint32_t event,
                      struct thread_choice threads)
{
	return context->is_kept && context->event == event &&
	       (!threads.comm || !strcmp(context->comm, threads.comm)) &&
	       (!threads.has_tid || context->tid == threads.tid);
}

static bool is_in_place(const struct symbol *symbol, const struct place *place)
{
	if (!symbol || symbol->is_unnamed)
		return symbol && !place->raw_name && symbol->start == place->address;
	return place->raw_name && !strcmp(symbol->raw_name, place->raw_name);
}

/* A quick test that spares most addresses the search for their symbol. */
static bool may_be_in_place(const struct tally *tally, const struct mapping *mapping,
                            uint64_t address, const struct place *place)
{
	return !place->symbol || mapping->binary->kind != BINARY_FILE ||
	       !mapping_binary_address(tally->code.symbols, mapping, address, &address) ||
	       address - place->symbol->start < place->symbol->size;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct code_sample *first = a, *second = b;

	return COMPARE(first->symbol->start, second->symbol->start)
	               ?: COMPARE((uintptr_t)first->symbol, (uintptr_t)second->symbol);
}

/* A JIT compiles a function again and again under one name. */
static void keep_heaviest_symbol(struct code_samples *found)
{
	size_t best = 0, best_count = 0;
	uint64_t most = 0;

	vector_sort(found, compare_symbols);
	for (size_t first = 0, end; first < found->count; first = end) {
		uint64_t period = 0;

		for (end = first;
		     end < found->count && found->items[end].symbol == found->items[first].symbol;
		     end++)
			period += found->items[end].weight.period;
		if (!best_count || period > most) {
			best = first;
			best_count = end - first;
			most = period;
		}
	}
	memmove(found->items, found->items + best, best_count * sizeof(*found->items));
	found->count = best_count;
}

struct pmukit_error *tally_find_samples(struct tally *tally, const struct place *place,
                                        uint32_t event, struct thread_choice threads,
                                        struct frame *frame, struct code_samples *found)
{
	const struct frame_table *frames = tally->code.frames;

	for (size_t i = 0; i < tally->counts.count; i++) {
		const uint64_t *record = record_at(tally, i), *weight = record + tally->key_words;
		struct count_key key;
		struct location location;
		uint32_t id;

		memcpy(&key, record, FLAT_KEY_WORDS * sizeof(*record));
		if (!is_wanted(tally_context(tally, key.context), event, threads))
			continue;

		const struct code_region *region = &tally->code.regions.items[key.region];
		const struct mapping *mapping = &region->mapping;

		if (!mapping->binary || strcmp(mapping->binary->name, place->dso) != 0)
			continue;
		if (region->holds_frames)
			location = frames->frames.items[key.address].location;
		else if (may_be_in_place(tally, mapping, key.address, place))
			TRY(locate_code(tally->code.symbols, mapping, key.address, &location));
		else
			continue;
		if (!is_in_place(location.symbol, place))
			continue;
		TRY(code_map_frame(&tally->code, (struct code_address){ key.address, key.region },
		                   false, &id));
		TRY(vector_push(found, (struct code_sample){ location.address,
		                                             { weight[0], weight[1] },
		                                             location.symbol,
		                                             id }));
	}
	if (found->count) {
		keep_heaviest_symbol(found);
		*frame = frames->frames.items[found->items[0].frame];
	}
	return NULL;
}

static struct pmukit_error *move_count(struct tally *tally, const struct tally *old,
                                       struct waiting_count count)
{
	struct sample_context context = *tally_context(old, count.key.context);
	uint64_t *value;
	uint32_t id;

	/* The name of a thread that has none is the old tally's. */
	if (intern_find(&old->unnamed_threads, context.comm, strlen(context.comm), &id)) {
		TRY(intern_add(&tally->unnamed_threads, context.comm, strlen(context.comm), &id));
		context.comm = tally->unnamed_threads.keys.items[id].bytes;
	}
	TRY(intern_add(&tally->contexts, &context, sizeof(context), &count.key.context));
	array_for_each(position, count.key.chains) {
		if (!*position)
			continue;

		const uint64_t *chain = old->chains.pool.items + *position - 1;

		TRY(word_table_value(&tally->chains, chain, chain[0], CHAIN_VALUE_WORDS, &value));
		*position = value - chain[0] - tally->chains.pool.items + 1;
	}
	TRY(word_table_value(&tally->counts, count.words, tally->key_words, WEIGHT_WORDS, &value));
	value[0] = count.weight.samples;
	value[1] = count.weight.period;
	return NULL;
}

static void free_counts(struct tally **tally)
{
	if (*tally)
		tally_reset(*tally);
	free(*tally);
}

struct pmukit_error *tally_fade(struct tally *tally, double kept)
{
	AUTO(free_counts) struct tally *old = calloc(1, sizeof(*old));
	AUTO_FREE struct weight *totals =
		calloc(tally->analysis->header->events.count, sizeof(*totals));

	TRY_ALLOC(old && totals);
	*old = (struct tally){ .key_words = tally->key_words,
		               .counts = tally->counts,
		               .chains = tally->chains,
		               .contexts = tally->contexts,
		               .unnamed_threads = tally->unnamed_threads };
	tally->counts = tally->chains = (struct word_table){ 0 };
	tally->contexts = tally->unnamed_threads = (struct intern_table){ 0 };
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < old->counts.count; i++) {
			const uint64_t *record = record_at(old, i),
				       *weight = record + old->key_words;
			struct waiting_count count = { 0 };

			memcpy(count.words, record, old->key_words * sizeof(*record));

			struct weight *total =
				&totals[tally_context(old, count.key.context)->event];
			double period = (double)weight[1] * kept;

			/* Faded counts keep a whole sample, so the heaviest tell what one weighs.
			 */
			if (!pass) {
				*total = weight[0] > total->samples
				                 ? (struct weight){ weight[0], weight[1] }
				                 : *total;
				continue;
			}
			if (period < 1 ||
			    period * (double)total->samples < FADED_AWAY * (double)total->period)
				continue;
			count.weight =
				(struct weight){ MAX((uint64_t)((double)weight[0] * kept + 0.5), 1),
				                 (uint64_t)period };
			TRY(move_count(tally, old, count));
		}
	}
	return NULL;
}
