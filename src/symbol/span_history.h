/*
 * Spans of addresses that were given out one after another, as a JIT gives out its memory. It tells
 * which held an address at any point of that history, in logarithmic time. Zero-initialise it.
 */
#pragma once

#include "base/vector.h"

#define NO_SPAN UINT32_MAX

struct numbered_span {
	uint64_t start;
	uint32_t size;
	uint32_t number; /* Higher is later. */
};

struct span_history {
	VECTOR(struct numbered_span) spans;
	bool is_indexed;

	/* Most spans overlap no other. The rest are in a segment tree over their starts and ends.
	 */
	VECTOR(uint64_t) bounds;
	VECTOR(uint64_t)
	covers; /* A node in the high half and a span's number in the low, sorted. */
};

void span_history_free(struct span_history *history);
/* The span must not be empty, nor wrap around. */
MUST_CHECK struct pmukit_error *span_history_add(struct span_history *history,
                                                 struct numbered_span span);
/* Call it between an addition and a look-up. */
MUST_CHECK struct pmukit_error *span_history_index(struct span_history *history);
/* The highest number under `limit` of a span that holds the address, or NO_SPAN. */
uint32_t span_history_find(const struct span_history *history, uint64_t address, uint32_t limit);
