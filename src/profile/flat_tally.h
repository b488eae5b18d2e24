/*
 * One thread's counts for the commonest report: by thread and address, with no stacks. A count fits
 * in its slot, so a sample costs one look at the table.
 */
#pragma once

#include "base/intern.h"
#include "profile/feed.h"
#include "profile/profile.h"

struct flat_count {
	uint64_t ip;
	uint32_t task; /* Its id in the tally's `tasks`. */
	uint16_t event;
	uint16_t cpumode;
	uint64_t samples; /* 0 in a free slot. */
	uint64_t period;
};

/* Zero it. */
struct flat_tally {
	struct flat_count *slots;
	size_t slot_count, used;
	bool has_overflowed;
	struct intern_table tasks; /* Of struct task_view. */
};

/* Whether these options and the recording's events need no more than such counts. */
bool flat_tally_suits(const struct analysis *analysis, const struct profile_options *options);
void flat_tally_free(struct flat_tally *tally);
size_t flat_tally_bytes(const struct flat_tally *tally);

/* What a tally counts from. `window` holds the bytes of `held`. */
struct tally_input {
	const struct feed *feed;
	const struct held_window *held;
	const struct window *window;
	struct task_cache *tasks;
	uint64_t time_from, time_until;
};

MUST_CHECK struct pmukit_error *flat_tally_add(struct flat_tally *tally,
                                               const struct tally_input *input);
