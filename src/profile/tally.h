/*
 * A profile's counts, by code addresses. A stack is kept as its parts, each stored once: the
 * kernel's callers, which all processes share, and the user's.
 */
#pragma once

#include "profile/code_map.h"
#include "profile/code_samples.h"
#include "profile/counts.h"
#include "profile/source.h"
#include "profile/stacks.h"

/* All that a count is keyed by, apart from code. It has no padding. */
struct sample_context {
	const char *comm, *cgroup;
	const char *waker,
		*waker_stack; /* These, the waker's tid and the state are for wall time. */
	uint64_t time;        /* The start of its slice, or 0. */
	int32_t pid, tid, cpu, waker_tid;
	uint32_t state, event;
	uint32_t trace;
	uint16_t is_kept; /* By the filter on threads. If not, its counts have no code. */
	uint16_t mispredicted;
};

/*
 * A chain is a key of `chains`: its length in words, then runs of frames in one region. A run is a
 * word with the region in its high half and the number of frames in its low, then their addresses.
 * The value is for a snapshot to use.
 */
#define CHAIN_VALUE_WORDS 1
/* The address that stands for them all, with `merges_strays`. */
#define MERGED_STRAYS 0

struct waiting_chain {
	uint32_t start, hash; /* In `chain_words`. */
	uint32_t *position;   /* Where its sample wants it. */
};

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
	const struct analysis *analysis;
	const struct filter *filter;
	const struct profile_options *options;
	size_t key_words;
	bool reads_cpu, reads_cgroup, needs_only_places;

	struct word_table counts, chains;
	struct intern_table contexts, unnamed_threads;
	struct code_map code;

	const struct source *source; /* Of the window that is being counted. */
	uint64_t windows;
	struct task_cache tasks;
	struct recent_context recent[128];
	struct address_vector scratch, chain_words;
	struct count_batch waiting;
	size_t waiting_chain_count;
	struct waiting_chain waiting_chains[COUNTS_IN_A_BATCH * CHAIN_PARTS];
};

/* For a zeroed tally. */
void tally_start(struct tally *tally, const struct analysis *analysis, const struct filter *filter,
                 const struct profile_options *options, struct frame_table *frames);
void tally_reset(struct tally *tally);
void tally_free(struct tally *tally);
/* Refuses tables that, with `more` bytes, are out of all proportion to the input. */
MUST_CHECK struct pmukit_error *tally_check_memory(const struct tally *tally, size_t more);

MUST_CHECK struct pmukit_error *tally_window(struct tally *tally, const struct source *source,
                                             const struct held_window *held);

/* For weights that are not those of a window's samples. First, the code of a key: */
MUST_CHECK struct pmukit_error *tally_key_of(struct tally *tally, const struct sample *sample,
                                             const struct task_view *task, struct raw_stack stack,
                                             struct count_key *key);
/* Then its weight. This sets `is_kept`. With no key, the code is unknown. */
MUST_CHECK struct pmukit_error *tally_add_weight(struct tally *tally,
                                                 struct sample_context *context,
                                                 const struct count_key *key, struct weight weight);
/* As if a filter had removed it. Only the last snapshot may follow. */
void tally_drop_context(struct tally *tally, uint32_t id);

/* tally_edit.c; see profile.h. */
MUST_CHECK struct pmukit_error *tally_fade(struct tally *tally, double kept);
MUST_CHECK struct pmukit_error *tally_find_samples(struct tally *tally, const struct place *place,
                                                   uint32_t event, struct thread_choice threads,
                                                   struct frame *frame, struct code_samples *found);

static inline const struct sample_context *tally_context(const struct tally *tally, uint32_t id)
{
	return (const void *)tally->contexts.keys.items[id].bytes;
}
