/* Picks the metrics that saved counts can give, and evaluates them for any part of a run. */
#pragma once

#include "metrics/names.h"
#include "stat/metric_line.h"

/* The counts that one value may draw on. */
struct scope {
	unsigned levels;
	const char *cores; /* As in a saved_name. */
};

struct study_metric {
	struct metric metric; /* Its label ends with the scope's cores and modifiers. */
	const char *name;     /* The label; with no modifiers for the first of a metric's scopes. */
	const char *modifiers;
	struct scope scope;
	struct operand_vector operands;
};

struct study_line {
	const struct study_metric *source;
	struct metric_line line;
};

struct study_lines VECTOR_OF(struct study_line);
struct name_indexes VECTOR_OF(uint32_t);

/* Set the first three and zero the rest. Add the runs to `names`, then call study_select(). */
struct study {
	struct platform *platform;
	struct metric_options options;
	double duration; /* The user's duration_time for runs that have none, or NaN. */

	struct saved_names names;
	bool shows_all; /* The metrics were named, so each is shown even without its counts. */
	VECTOR(struct study_metric) metrics;
	struct metric_list list;
	struct event_list events;
	struct intern_table operands;        /* Their addresses. */
	VECTOR(struct name_indexes) matches; /* By operand. */
	struct arena arena;
};

void study_free(struct study *study);
/* With no `wanted` lists, it takes every metric whose operands are all among the names. */
MUST_CHECK struct pmukit_error *study_select(struct study *study,
                                             const struct string_vector *wanted);
/* The names that match an operand, at any level. */
MUST_CHECK struct pmukit_error *study_matches(struct study *study, const struct operand *operand,
                                              struct name_indexes *matches);
bool name_is_in_scope(const struct saved_name *name, const struct operand *operand,
                      const struct scope *scope);
bool operand_is_duration(const struct operand *operand);

/* Replaces `lines`. `split` is the run's for one of its parts, and SAVED_WHOLE for a total. */
MUST_CHECK struct pmukit_error *study_evaluate(struct study *study, const struct saved_part *part,
                                               enum saved_split split, struct study_lines *lines);
