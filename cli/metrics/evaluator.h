/* Picks the metrics that saved counts can give, and evaluates them for any part of a run. */
#pragma once

#include "metrics/names.h"
#include "stat/metric_line.h"

/* The counts that one value may draw on. */
struct scope {
	unsigned levels;
	const char *cores; /* As in a saved_name. */
};

struct evaluator_metric {
	struct metric metric; /* Its label ends with the scope's cores and modifiers. */
	const char *name;     /* The label; with no modifiers for the first of a metric's scopes. */
	const char *modifiers;
	struct scope scope;
	struct operand_vector operands;
};

struct evaluator_line {
	const struct evaluator_metric *source;
	struct metric_line line;
};

struct evaluator_lines VECTOR_OF(struct evaluator_line);
struct name_indexes VECTOR_OF(uint32_t);

/* What the user asked for, and what they know that the files do not say. */
struct evaluator_plan {
	struct platform *platform;
	/* Lists of metrics. With none, it takes each whose operands are all in the file. */
	const struct string_vector *wanted;
	bool smt;
	struct earlier_counts given;
	double duration; /* duration_time for runs that have none, or NaN. */
};

/* Zero-initialise it. */
struct evaluator {
	struct evaluator_plan plan;
	struct metric_options options;
	struct saved_names names;
	VECTOR(struct evaluator_metric) metrics;
	struct metric_list list;
	struct event_list events;
	struct intern_table operands;        /* Their addresses. */
	VECTOR(struct name_indexes) matches; /* By operand. */
	size_t *first_counts; /* By name: one more than an index, in the part being evaluated. */
	struct arena arena;
};

void evaluator_free(struct evaluator *evaluator);
/* Picks the file's metrics. It may be called again with the same plan, for the next file. */
MUST_CHECK struct pmukit_error *evaluator_prepare(struct evaluator *evaluator,
                                                  const struct evaluator_plan *plan,
                                                  const struct saved_file *file);
/* The names that match an operand, at any level. */
MUST_CHECK struct pmukit_error *evaluator_matches(struct evaluator *evaluator,
                                                  const struct operand *operand,
                                                  struct name_indexes *matches);
bool name_is_in_scope(const struct saved_name *name, const struct operand *operand,
                      const struct scope *scope);
bool operand_is_duration(const struct operand *operand);

/* Replaces `lines`. `split` is the run's for one of its parts, and SAVED_WHOLE for a total. */
MUST_CHECK struct pmukit_error *evaluator_evaluate(struct evaluator *evaluator,
                                                   const struct saved_part *part,
                                                   enum saved_split split,
                                                   struct evaluator_lines *lines);
