/*
 * Samples counted by thread and place. Threads count raw addresses into tables of their own, and
 * only the distinct ones are then named, so time follows the file and memory the distinct stacks.
 */
#pragma once

#include "profile/frames.h"

enum profile_detail {
	PROFILE_FLAT,     /* One frame: where the sample was taken. */
	PROFILE_TOTALS,   /* One frame, the same for all: no code is looked up. */
	PROFILE_STACKS,   /* That frame, then its callers. */
	PROFILE_BRANCHES, /* Two frames, source and target. Each branch record counts as a sample of
	                     period 1. */
};

struct profile_options {
	enum profile_detail detail;
	bool by_function; /* As in a frame table. It makes for far fewer entries. */
	bool by_cpu;
	uint64_t time_step;             /* If not 0, entries are kept apart by slices this long. */
	uint64_t time_from, time_until; /* In nanoseconds, both included. An end of 0 means none. */
	unsigned threads;               /* 0 suits the machine. The counts never depend on it. */
};

/* What an entry counts. The frames' ids follow it in memory. */
struct entry_key {
	const char *comm; /* Never NULL. Equal names are one pointer. */
	uint64_t time;    /* The start of its slice, or 0. */
	int32_t pid, tid;
	int32_t cpu; /* NO_ID unless it was asked for and sampled. */
	uint32_t event;
	uint32_t mispredicted; /* For branches. */
	uint32_t depth;        /* At least 1. */
	uint32_t frames[];
};

struct profile_entry {
	const struct entry_key *key;
	uint64_t samples, period;
};

/* Zero it. It points into the analysis. The order of its entries varies from run to run. */
struct profile {
	VECTOR(struct profile_entry) entries;
	struct frame_table frames;
	/* Samples with a stack in user code, and those of them whose callers look lost. */
	uint64_t user_stacks, broken_stacks;

	struct hash_slot *slots; /* Finds an entry by its key, while counting. */
	size_t slot_count;
	struct arena keys;
	uint64_t key_bytes;
	struct intern_table unnamed_threads;
};

MUST_CHECK struct pmukit_error *profile_count(struct analysis *analysis,
                                              const struct profile_options *options,
                                              struct profile *profile);
void profile_free(struct profile *profile);

/* For a sum of periods that wraps, which only damage can cause. */
ERROR_RESULT struct pmukit_error *error_period_overflow(void);
