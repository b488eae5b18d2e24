/* One thread's counts, by raw addresses. */
#pragma once

#include "profile/flat_tally.h"
#include "profile/stacks.h"

/* It has no padding, and its words follow it: a stack, or a branch's target. */
struct raw_key {
	struct task_view task;
	uint64_t ip, time;
	int32_t cpu;
	uint16_t event;
	uint8_t cpumode;
	uint8_t flag; /* The stack is cut, or the branch was mispredicted. */
};

struct raw_count {
	uint64_t samples, period;
	uint64_t hash;
	size_t word_count;
	struct raw_key key;
	uint64_t words[];
};

/* A sample waits here with a few others, so that their cache misses in the table overlap. */
struct waiting_sample {
	struct raw_key key;
	const unaligned_u64 *words;
	size_t word_count;
	uint64_t period, hash;
};

#define WAITING_SAMPLES 32

/* Zero it and set the first three members. */
struct tally {
	const struct feed *feed;
	const struct profile_options *options;
	bool is_flat;

	struct raw_count **slots;
	size_t slot_count, used, bytes;
	struct arena arena;
	struct address_vector scratch;
	size_t waiting_count;
	struct waiting_sample waiting[WAITING_SAMPLES];
	struct task_cache tasks;
	struct flat_tally flat; /* In place of the slots, if `is_flat`. */
};

void tally_free(struct tally *tally);
MUST_CHECK struct pmukit_error *tally_window(struct tally *tally, const struct held_window *held);
/* Names what it has counted, adds that to the profile, and starts afresh. One thread at a time. */
MUST_CHECK struct pmukit_error *tally_drain(struct tally *tally, struct profile *profile);
