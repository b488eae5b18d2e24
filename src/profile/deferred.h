/*
 * Since Linux 6.19, a sample's call chain may end with a cookie in place of its user part. That
 * part follows in a record of its own, when the thread next returns to user code.
 */
#pragma once

#include "base/intern.h"
#include "perfdata/records.h"

/* How far past a sample its user part is looked for. A thread may sleep for long in between. */
#define DEFERRED_LOOKAHEAD (64 << 20)

struct deferred_generation {
	struct intern_table keys;
	VECTOR(struct deferred_chain) chains; /* By key. */
	uint64_t latest_time;
};

/* Zero it. */
struct deferred_chains {
	struct deferred_generation newer, older;
	uint64_t missing; /* Samples that had to do without. */
};

void deferred_chains_free(struct deferred_chains *chains);

/* Whether the recorder asked for them. */
bool recording_defers_chains(const struct recording_header *header);

/* Keeps a RECORD_CALLCHAIN_DEFERRED. */
MUST_CHECK struct pmukit_error *deferred_chains_add(struct deferred_chains *chains,
                                                    const struct recording *recording,
                                                    const struct window *window,
                                                    const struct window_mark *mark);
/* May forget those from before that time. */
void deferred_chains_retire(struct deferred_chains *chains, uint64_t time);

/* How many words of the sample's chain come before its deferred part: all, if it has none. */
static inline size_t immediate_frames(const struct sample *sample)
{
	size_t size = sample->callchain_size, mark = size - MIN(size, 2);

	while (mark < size && sample->callchain[mark] != CONTEXT_USER_DEFERRED)
		mark++;
	/* Among user frames, it is what a walk found where there was no frame pointer. */
	for (size_t i = 0; mark < size && i + 1 < mark; i++)
		if (sample->callchain[i] == (uint64_t)PERF_CONTEXT_USER)
			return size;
	return mark;
}

/* For a sample that has a deferred part. NULL if that has not come. */
const struct deferred_chain *deferred_chains_find(const struct deferred_chains *chains,
                                                  const struct sample *sample);

static inline bool sample_awaits_chain(const struct deferred_chains *chains,
                                       const struct sample *sample)
{
	return immediate_frames(sample) < sample->callchain_size &&
	       !deferred_chains_find(chains, sample);
}

/* For the end of the recording. */
MUST_CHECK struct pmukit_error *deferred_chains_notice(const struct deferred_chains *chains,
                                                       struct notices *notices);
