#include "profile/count_frames.h"

#include "base/radix_sort.h"

/* A count's index, after a number by which neighbours in the code sort together. */
struct sorted_count {
	uint64_t order;
	uint32_t index;
} __attribute__((packed, aligned(4)));

/*
 * In the order of their addresses, a binary's symbols are searched while they are in the cache. The
 * kernel's come last: they may still be loading.
 */
struct pmukit_error *look_up_places(struct tally *tally, uint32_t *frames)
{
	const uint64_t *pool = tally->counts.pool.items;
	AUTO_VECTOR VECTOR(struct sorted_count) sorted = { 0 };
	struct {
		struct code_address code;
		uint32_t frame_plus_one;
	} recent[256] = { 0 };

	/* Totals have one frame, which is the first. */
	if (tally->options->detail == PROFILE_TOTALS)
		return frame_look_up(tally->code.frames, tally->code.symbols, NULL, 0, 0,
		                     UNKNOWN_TIME, frames);
	TRY(vector_reserve(&sorted, tally->counts.count));
	for (size_t i = 0; i < tally->counts.count; i++) {
		struct count_key key = read_count(pool, tally->key_words, i).key;

		if (!may_be_kept(tally, &key))
			continue;

		bool in_kernel =
			tally->code.regions.items[key.region].cpumode == PERF_RECORD_MISC_KERNEL;
		uint64_t block = key.address / ARRAY_SIZE(recent) + key.region * UINT64_C(0x9e377);

		sorted.items[sorted.count++] =
			(struct sorted_count){ (uint64_t)in_kernel << 21 | (block & BITS(0, 20)),
			                       i };
	}
	TRY(vector_radix_sort(&sorted));
	for (size_t i = 0; i < sorted.count; i++) {
		size_t soon = sorted.items[MIN(i + FETCHED_AHEAD, sorted.count - 1)].index;
		struct count_key key =
			read_count(pool, tally->key_words, sorted.items[i].index).key;
		__auto_type known = &recent[key.address % ARRAY_SIZE(recent)];

		/* A record may straddle two lines. */
		__builtin_prefetch(pool + soon * (tally->key_words + WEIGHT_WORDS));
		__builtin_prefetch(pool + soon * (tally->key_words + WEIGHT_WORDS) + 1);
		if (!known->frame_plus_one || known->code.address != key.address ||
		    known->code.region != key.region) {
			known->code = (struct code_address){ key.address, key.region };
			TRY(code_map_frame(&tally->code, known->code, false,
			                   &known->frame_plus_one));
			known->frame_plus_one++;
		}
		frames[sorted.items[i].index] = known->frame_plus_one - 1;
	}
	return NULL;
}
