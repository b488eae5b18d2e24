/*
 * Samples counted as they arrive. Counting reads no symbols: they are looked up for a snapshot,
 * once for each distinct address. So time follows the input, and memory the distinct stacks.
 */
#pragma once

#include "profile/code_samples.h"

struct profile;

/* The analysis and the filter must outlive it. */
MUST_CHECK struct pmukit_error *profile_create(struct analysis *analysis,
                                               const struct filter *filter,
                                               const struct stack_options *options,
                                               struct profile **profile);
void profile_free(struct profile *profile);
DEFINE_AUTO_POINTER(profile_free, struct profile)

/*
 * Waits up to that long for records (-1 is for ever), and counts one window of them. A sample is
 * counted once the recorder has ended three more rounds, or at the end.
 */
MUST_CHECK struct pmukit_error *profile_step(struct profile *profile, int timeout_ms);
bool profile_is_complete(const struct profile *profile);

/* Counts the rest of a recording. */
MUST_CHECK struct pmukit_error *profile_finish(struct profile *profile);

/* Fills zeroed stacks with what has been counted so far. They stay as they are after more steps. */
MUST_CHECK struct pmukit_error *profile_snapshot(struct profile *profile,
                                                 struct named_stacks *named);
/* Forgets the counts, and keeps the tasks and symbols. */
void profile_reset(struct profile *profile);
/* Multiplies the counts by `kept`, and forgets those that have all but gone. */
MUST_CHECK struct pmukit_error *profile_fade(struct profile *profile, double kept);

/*
 * The samples taken in a place, by address, and a frame in it. Of several functions with that name
 * it takes one. An address may come more than once.
 */
MUST_CHECK struct pmukit_error *
profile_find_samples(struct profile *profile, const struct place *place, uint32_t event,
                     struct thread_choice threads, struct frame *frame, struct code_samples *found);
