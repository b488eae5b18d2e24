/* A saved file's counts and metrics, on standard output. */
#pragma once

#include "metrics/evaluator.h"

struct print_job {
	const struct saved_file *file;
	struct evaluator *evaluator;
	bool totals_only;
	const char *separator; /* For CSV. */
};

MUST_CHECK struct pmukit_error *metrics_print_text(const struct print_job *job);
MUST_CHECK struct pmukit_error *metrics_print_csv(const struct print_job *job);
MUST_CHECK struct pmukit_error *metrics_print_json(const struct print_job *job);

/* One set of counts to show. */
struct view {
	const struct saved_run *run;
	size_t run_number; /* From 1. */
	const struct saved_part *part;
	bool is_total;
};

enum view_set {
	VIEW_PARTS,  /* The file's own rows, but for a summary that repeats them. */
	VIEW_TOTALS, /* Those of every run. */
	VIEW_BOTH,   /* Totals only where they say more than the parts. */
};

typedef struct pmukit_error *view_printer(void *context, const struct view *view,
                                          const struct evaluator_lines *lines);

/* `lines` is empty unless `with_metrics` is set. */
MUST_CHECK struct pmukit_error *for_each_view(const struct print_job *job, enum view_set set,
                                              bool with_metrics, view_printer *print,
                                              void *context);
const char *saved_status_name(const struct saved_count *count);
