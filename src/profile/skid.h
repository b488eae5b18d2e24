/*
 * A precise sample's address is where the event happened, but its call chain is from the interrupt,
 * a little later. By then the code may have returned, called further, or both. This finds where
 * the sampled function belongs in such a chain.
 */
#pragma once

#include "profile/frames.h"

/* Skid crosses no more calls than this, so only the first frames of a chain matter. */
#define MOST_SKIDDED_FRAMES 16

/* Who calls whom, from the stacks that are beyond doubt. Set `frames` and zero the rest. */
struct known_calls {
	const struct frame_table *frames;
	struct word_table samples; /* By caller and callee; with no caller, the callee's total. */
};

void known_calls_free(struct known_calls *calls);

/* Whether the interrupt came in the sampled function, as far as its symbols can tell. */
bool frames_share_function(const struct frame_table *frames, uint32_t sampled,
                           uint32_t interrupted);

/* Only the calls of the functions that were asked for are kept. */
MUST_CHECK struct pmukit_error *known_calls_ask_for(struct known_calls *calls, uint32_t callee);
MUST_CHECK struct pmukit_error *known_calls_add(struct known_calls *calls, uint32_t caller,
                                                uint32_t callee, uint64_t samples);

/* How many frames of the chain, from the innermost, are not the sampled function's callers. */
size_t skidded_frames(const struct known_calls *calls, uint32_t sampled, const uint32_t *chain,
                      size_t count);
