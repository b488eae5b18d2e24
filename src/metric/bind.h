/*
 * Binding fits a formula to one machine: literals become numbers, branches that they rule out go,
 * and names become operands or other bound metrics. What cannot be had becomes a FORMULA_MISSING.
 * A metric is bound once and shared, so walks mark what they have seen.
 */
#pragma once

#include "metric/definitions.h"
#include "metric/earlier.h"
#include "metric/formula.h"
#include "metric/metric.h"
#include "metric/operand.h"

#define MAX_METRIC_NESTING 24
#define NO_PARAMETER (-1)

/* A number, or why there is none. */
struct value {
	enum metric_status status;
	double number;
	const char *operand; /* The one at fault, or the one that made the number 0. May be NULL. */
	const char *reason;  /* May be NULL. */
	const struct formula *denominator; /* For METRIC_ZERO_DENOMINATOR. */
};

struct bound_metric {
	struct binder *binder;
	const struct metric_definition *definition;
	int parameter;                   /* The value of '?'. */
	const struct formula *formula;   /* NULL while it is being bound. */
	const struct formula *threshold; /* NULL if it has none, or was not selected. */
	unsigned nesting;                /* Levels of metrics below it. */
	/* The limit stopped its binding, so `nesting` is a floor. From less deep, it is tried
	 * again. */
	bool is_cut;
	bool is_selected;
	struct bound_metric *next; /* Of the same definition. */

	uint64_t last_walk;
	struct value value; /* From that walk, if it was an evaluation. */
};

struct binder {
	struct metric_options options;
	struct metric_definitions definitions;
	struct operand_table operands;
	struct bound_metric **bound; /* A chain for each definition. */
	unsigned nesting;
	uint64_t walk;
	struct arena arena;
};

/* Makes the list's binder, unless it has one. */
MUST_CHECK struct pmukit_error *metric_list_prepare(struct metric_list *list,
                                                    struct platform *platform,
                                                    const struct metric_options *options,
                                                    struct event_list *events);
MUST_CHECK struct pmukit_error *bind_metric(struct binder *binder,
                                            const struct metric_definition *definition,
                                            int parameter, struct bound_metric **bound);
MUST_CHECK struct pmukit_error *bind_threshold(struct bound_metric *bound);

/* The value of an operator whose children are all numbers. */
struct value evaluate_constant(const struct formula *formula);
