/* The last few intervals, over which metrics, coverage and status are given. */
#pragma once

#include "export/scrape.h"
#include "measure/results.h"

/* Zero-initialise it. It takes the rows of one set of counters, which always come in one order. */
struct recent {
	struct count *counts; /* A ring of intervals, each with a count for every row. */
	size_t intervals_seen;
};

void recent_free(struct recent *recent);
/* Takes in an interval's rows, and leaves in each its sum over the last `length` intervals. */
MUST_CHECK struct pmukit_error *recent_slide(struct recent *recent, size_t length,
                                             struct results *results);
/* Adds the gauges, from rows whose metrics have been evaluated. */
MUST_CHECK struct pmukit_error *recent_export(const struct results *results,
                                              const struct text *cgroup_label,
                                              struct scrape *scrape);
