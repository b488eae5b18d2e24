#include "profile/deferred.h"

#include <inttypes.h>

/* Of the attr's flags, and newer than distributions' headers: the one after sigtrap. */
#define DEFER_CALLCHAIN_FLAG 38
#define CHAINS_IN_A_GENERATION 65536

static void generation_free(struct deferred_generation *generation)
{
	intern_table_free(&generation->keys);
	vector_free(&generation->chains);
}

void deferred_chains_free(struct deferred_chains *chains)
{
	generation_free(&chains->newer);
	generation_free(&chains->older);
}

bool recording_defers_chains(const struct recording_header *header)
{
	const unsigned bit = DEFER_CALLCHAIN_FLAG % 8;
	const uint8_t mask = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80 >> bit : 1 << bit;

	vector_for_each(event, &header->events) {
		const uint8_t *flags = (const uint8_t *)&(*event)->attr +
		                       offsetof(struct perf_event_attr, read_format) +
		                       sizeof(uint64_t);

		if (flags[DEFER_CALLCHAIN_FLAG / 8] & mask)
			return true;
	}
	return false;
}

struct pmukit_error *deferred_chains_add(struct deferred_chains *chains,
                                         const struct recording *recording,
                                         const struct window *window,
                                         const struct window_mark *mark)
{
	struct deferred_generation *newer = &chains->newer;
	struct sample_id origin = record_sample_id(recording, window->bytes + mark->position);
	struct deferred_chain chain;
	uint32_t id;

	TRY(deferred_chain_decode(window, mark, &chain));
	TRY_ALLOC(chain.words = arena_copy(&newer->keys.arena, chain.words,
	                                   chain.count * sizeof(*chain.words)));
	TRY(vector_reserve(&newer->chains, newer->chains.count + 1));
	TRY(intern_add(&newer->keys, (uint64_t[]){ chain.cookie, origin.tid }, 2 * sizeof(uint64_t),
	               &id));
	newer->chains.count = newer->keys.keys.count;
	newer->chains.items[id] = chain;
	newer->latest_time = MAX(newer->latest_time, origin.time);
	return NULL;
}

void deferred_chains_retire(struct deferred_chains *chains, uint64_t time)
{
	if (chains->newer.chains.count < CHAINS_IN_A_GENERATION ||
	    chains->older.latest_time >= time)
		return;
	generation_free(&chains->older);
	chains->older = chains->newer;
	chains->newer = (struct deferred_generation){ 0 };
}

const struct deferred_chain *deferred_chains_find(const struct deferred_chains *chains,
                                                  const struct sample *sample)
{
	const uint64_t key[] = { sample->callchain[sample->callchain_size - 1], sample->tid };
	uint32_t id;

	if (intern_find(&chains->newer.keys, key, sizeof(key), &id))
		return &chains->newer.chains.items[id];
	return intern_find(&chains->older.keys, key, sizeof(key), &id)
	               ? &chains->older.chains.items[id]
	               : NULL;
}

struct pmukit_error *deferred_chains_notice(const struct deferred_chains *chains,
                                            struct notices *notices)
{
	if (!chains->missing)
		return NULL;
	return notices_add(
		notices, NOTICE_BROKEN_STACKS, "record without deferred call chains",
		"the user callers of %" PRIu64 " sample%s are missing: the kernel "
		"deferred them, and they are not within the next %d MiB of the recording",
		chains->missing, chains->missing == 1 ? "" : "s", DEFERRED_LOOKAHEAD >> 20);
}
