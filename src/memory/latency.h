/* A distribution of latencies, in memory that does not grow with their number. Zero it. */
#pragma once

#include "base/vector.h"

struct latency {
	uint64_t count, least, most;
	double sum;
	/*
	 * The values themselves while they are few, and then a count for each bucket. Empty for one
	 * value, which is all that most addresses have.
	 */
	VECTOR(uint64_t) store;
};

struct latency_summary {
	uint64_t count; /* If it is 0, so is the rest. */
	double sum, mean;
	/* By nearest rank. Exact up to 256 values, and for values below 256; otherwise within 1%.
	 */
	uint64_t p50, p90, p99;
};

MUST_CHECK struct pmukit_error *latency_add(struct latency *latency, uint64_t value);
MUST_CHECK struct pmukit_error *latency_add_all(struct latency *latency,
                                                const struct latency *more);
struct latency_summary latency_summarize(struct latency *latency);
void latency_free(struct latency *latency);
