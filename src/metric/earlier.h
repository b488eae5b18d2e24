/*
 * Metrics of counts that were made earlier, maybe on another machine. Nothing is to be opened, so
 * selecting adds no events to the list, and an operand that this machine lacks stays in its
 * formula.
 */
#pragma once

#include "metric/formula.h"
#include "metric/metric.h"
#include "metric/operand.h"

/* What is known beyond the platform. */
struct earlier_counts {
	bool is_given[LITERAL_UNKNOWN];
	double literals[LITERAL_UNKNOWN];
	int parameter_count; /* How many values '?' takes, or 0 to ask the machine. */
};

bool metric_is_vendors(const struct metric *metric);
