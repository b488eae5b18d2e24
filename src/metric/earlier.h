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

struct operand_vector VECTOR_OF(const struct operand *);

/* Replaces `operands` with the formula's, in its order and with its repeats. */
MUST_CHECK struct pmukit_error *metric_operands(const struct metric *metric,
                                                struct operand_vector *operands);
bool metric_is_vendors(const struct metric *metric);

/* As a metric_reader, for the sum of an operand's events. It may have none. */
typedef struct metric_count operand_reader(void *context, const struct operand *operand);

void metric_evaluate_operands(const struct metric *metric, operand_reader *read, void *context,
                              struct metric_result *result);
