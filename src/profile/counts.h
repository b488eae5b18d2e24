/* Weights by context and code, in a word table. They are added in batches, whose cache misses
 * overlap. */
#pragma once

#include "profile/named_stacks.h"

enum chain_part {
	/* Where the interrupt came, if that is not where the sample was taken: see skid.h. */
	CHAIN_INTERRUPTED,
	CHAIN_KERNEL,
	CHAIN_USER, /* For a branch, its target. */
	CHAIN_PARTS,
};

/* A flat profile's ends before `chains`. Its value is a struct weight. */
struct count_key {
	uint32_t context, region;
	uint64_t address;
	uint32_t chains[CHAIN_PARTS]; /* Positions plus one; 0 for none. */
	union {
		uint32_t user_stack; /* In a tally: 0, or one of the two below. */
		uint32_t skipped;    /* In a snapshot: how many of the first callers are none. */
	};
};

#define USER_STACK_WHOLE 1
#define USER_STACK_BROKEN 2 /* Its callers look lost. */

#define FLAT_KEY_WORDS (offsetof(struct count_key, chains) / sizeof(uint64_t))
#define STACK_KEY_WORDS (sizeof(struct count_key) / sizeof(uint64_t))
#define WEIGHT_WORDS 2

#define COUNTS_IN_A_BATCH 32

struct waiting_count {
	union {
		struct count_key key;
		uint64_t words[STACK_KEY_WORDS];
	};
	struct weight weight;
	uint32_t hash;
};

struct count_batch {
	size_t count;
	struct waiting_count items[COUNTS_IN_A_BATCH];
};

/* For a sum of periods that wraps, which only damage can cause. */
static inline ERROR_RESULT struct pmukit_error *error_period_overflow(void)
{
	return error_new(
		PMUKIT_LIMIT,
		"an event's periods add up past the limit of 64 bits; the recording is damaged");
}

/* Empties the batch. Inlined with a constant size of key, its loops unroll. */
static inline __attribute__((always_inline)) MUST_CHECK struct pmukit_error *
counts_add(struct word_table *counts, struct count_batch *batch, size_t key_words)
{
	struct waiting_count *end = batch->items + batch->count;
	bool has_overflowed = false;

	batch->count = 0;
	TRY(word_table_reserve(counts, COUNTS_IN_A_BATCH,
	                       COUNTS_IN_A_BATCH * (key_words + WEIGHT_WORDS)));

	/* A copy, which the stores to the pool cannot change. */
	struct word_table table = *counts;
	/* Below this many slots, the table is in the core's cache anyway. */
	bool is_large = table.slot_count > 8192;

	for (struct waiting_count *added = batch->items; added < end; added++) {
		added->hash = hash_words(added->words, key_words);
		word_table_fetch_slot(&table, added->hash);
	}
	for (struct waiting_count *added = batch->items; is_large && added < end; added++)
		word_table_fetch_key(&table, added->hash);
	for (struct waiting_count *added = batch->items; added < end; added++) {
		uint64_t *sum =
			table.pool.items + key_words +
			word_table_add(&table, added->words, key_words, WEIGHT_WORDS, added->hash);

		sum[0] += added->weight.samples;
		has_overflowed |= __builtin_add_overflow(sum[1], added->weight.period, &sum[1]);
	}
	*counts = table;
	return has_overflowed ? error_period_overflow() : NULL;
}
