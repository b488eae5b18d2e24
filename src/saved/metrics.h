/* Picks the metrics that saved counts can give, and evaluates them for any part of a run. */
#pragma once

#include "measure/value.h"
#include "saved/metric_names.h"

/* The counts that one value may draw on. */
struct saved_scope {
	unsigned levels;
	const char *cores; /* As in a saved_name. */
};

struct evaluator_metric {
	struct metric metric; /* Its label ends with the scope's cores and modifiers. */
	const char *name;     /* The label; with no modifiers for the first of a metric's scopes. */
	const char *modifiers;
	struct saved_scope scope;
};

struct evaluator_line {
	const struct evaluator_metric *source;
	struct pmukit_value value;
};

/* Zero-initialise it. */
struct evaluator_lines {
	struct evaluator_line *items;
	size_t count;
	struct arena arena;
};

void evaluator_lines_free(struct evaluator_lines *lines);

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
	VECTOR(struct name_indexes) matches; /* By the operand's number. */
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
                      const struct saved_scope *scope);
bool operand_is_duration(const struct operand *operand);

/* Replaces `lines`. `split` is the run's for one of its parts, and SAVED_WHOLE for a total. */
MUST_CHECK struct pmukit_error *evaluator_evaluate(struct evaluator *evaluator,
                                                   const struct saved_part *part,
                                                   enum saved_split split,
                                                   struct evaluator_lines *lines);

/* One set of counts to show. */
struct saved_view {
	const struct saved_run *run;
	size_t run_number; /* From 1. */
	const struct saved_part *part;
	bool is_total;
	struct evaluator_lines metrics;
};

enum view_set {
	VIEW_PARTS,  /* The file's own rows, but for a summary that repeats them. */
	VIEW_TOTALS, /* Those of every run. */
	VIEW_BOTH,   /* Totals only where they say more than the parts. */
};

typedef struct pmukit_error *view_taker(void *context, const struct saved_view *view);

/* With no evaluator, the views have no metrics. */
MUST_CHECK struct pmukit_error *saved_for_each_view(const struct saved_file *file,
                                                    struct evaluator *evaluator, enum view_set set,
                                                    view_taker *take, void *context);
/* In the unit that it was printed in. */
struct pmukit_value saved_count_value(const struct saved_count *count);
