/* From a tally's counts to the frames where their samples were taken. */
#pragma once

#include "profile/tally.h"

#define FETCHED_AHEAD ((size_t)8)

static inline struct waiting_count read_count(const uint64_t *pool, size_t key_words, size_t index)
{
	const uint64_t *record = pool + index * (key_words + WEIGHT_WORDS);
	struct waiting_count count = { .words = { record[0], record[1] },
		                       .weight = { record[key_words], record[key_words + 1] } };

	if (key_words == STACK_KEY_WORDS)
		memcpy(count.words, record, sizeof(count.words));
	return count;
}

/* What the filters remove is not looked up, and so causes no notice. */
static inline bool may_be_kept(const struct tally *tally, const struct count_key *key)
{
	return tally_context(tally, key->context)->is_kept &&
	       (!filter_has_places(tally->filter) || tally->options->detail == PROFILE_BRANCHES ||
	        filter_keeps_binary(tally->filter,
	                            tally->code.regions.items[key->region].mapping.binary));
}

/* Fills `frames`, which has an id for each count and starts zeroed. */
MUST_CHECK struct pmukit_error *look_up_places(struct tally *tally, uint32_t *frames);
