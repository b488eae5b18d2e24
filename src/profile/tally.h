/*
 * A profile's counts, by code addresses. A stack is kept as its parts, each stored once: the
 * kernel's callers, which all processes share, and the user's.
 */
#pragma once

#include "profile/code_map.h"
#include "profile/named_stacks.h"
#include "profile/source.h"

/* All that a count is keyed by, apart from code. It has no padding. */
struct sample_context {
	const char *comm, *cgroup;
	uint64_t time; /* The start of its slice, or 0. */
	int32_t pid, tid, cpu;
	uint16_t event;
	uint8_t is_kept; /* By the filter on threads. If not, its counts have no code. */
	uint8_t mispredicted;
};

/*
 * A chain is a key of `chains`: its length in words, then runs of frames in one region. A run is a
 * word with the region in its high half and the number of frames in its low, then their addresses.
 * The value is for a snapshot to use.
 */
#define CHAIN_VALUE_WORDS 1

enum chain_part {
	/* Where the interrupt came, if that is not where the sample was taken: see skid.h. */
	CHAIN_INTERRUPTED,
	CHAIN_KERNEL,
	CHAIN_USER, /* For a branch, its target. */
	CHAIN_PARTS,
};

/* A key of `counts`. A flat profile's ends before `chains`. Its value is a struct weight. */
struct count_key {
	uint32_t context, region;
	uint64_t address;
	uint32_t chains[CHAIN_PARTS]; /* Positions plus one; 0 for none. */
	uint32_t skipped;             /* For a snapshot: how many of the first callers are none. */
};

union count_words {
	struct count_key key;
	uint64_t words[sizeof(struct count_key) / sizeof(uint64_t)];
};

#define FLAT_KEY_WORDS (offsetof(struct count_key, chains) / sizeof(uint64_t))
#define STACK_KEY_WORDS (sizeof(struct count_key) / sizeof(uint64_t))
#define WEIGHT_WORDS 2

/* A sample waits here with a few others, so that their cache misses in the tables overlap. */
struct waiting_sample {
	union count_words count;
	uint64_t period;
	uint32_t hash;
};

struct waiting_chain {
	uint32_t start, hash; /* In `chain_words`. */
	uint32_t *position;   /* Where its sample wants it. */
};

#define WAITING_SAMPLES 32

/* What is known of a thread's samples of one event on one CPU, for a span of time. */
struct recent_context {
	uint64_t window; /* It holds for no other. */
	uint64_t from, until, cgroup;
	int32_t pid, tid, cpu;
	uint32_t event, context;
	bool is_kept;
	struct code_spaces spaces;
};

struct tally {
	const struct source *source;
	const struct filter *filter;
	const struct profile_options *options;
	size_t key_words;
	bool reads_cpu, reads_cgroup, needs_only_places;

	struct word_table counts, chains;
	struct intern_table contexts, unnamed_threads;
	struct code_map code;
	/* Samples with a stack in user code, and those of them whose callers look lost. */
	uint64_t user_stacks, broken_stacks;

	uint64_t windows;
	struct task_cache tasks;
	struct recent_context recent[128];
	struct address_vector scratch, chain_words;
	size_t waiting_count, waiting_chain_count;
	struct waiting_sample waiting[WAITING_SAMPLES];
	struct waiting_chain waiting_chains[WAITING_SAMPLES * CHAIN_PARTS];
};

/* For a zeroed tally. */
void tally_start(struct tally *tally, const struct source *source, const struct filter *filter,
                 const struct profile_options *options, struct frame_table *frames);
void tally_reset(struct tally *tally);
void tally_free(struct tally *tally);
/* Refuses tables that, with `more` bytes, are out of all proportion to the input. */
MUST_CHECK struct pmukit_error *tally_check_memory(const struct tally *tally, size_t more);

MUST_CHECK struct pmukit_error *tally_window(struct tally *tally, const struct held_window *held);

static inline const struct sample_context *tally_context(const struct tally *tally, uint32_t id)
{
	return (const void *)tally->contexts.keys.items[id].bytes;
}

/* For a sum of periods that wraps, which only damage can cause. */
ERROR_RESULT struct pmukit_error *error_period_overflow(void);
