/* A saved file's counts and metrics, and those of a job's ranks. */
#pragma once

#include "output/table.h"
#include "saved/ranks.h"

struct metrics_job {
	const struct saved_file *file;
	struct evaluator *evaluator;
	bool totals_only;
	const struct output *output;
	const struct notices *notices;
};

MUST_CHECK struct pmukit_error *metrics_print_text(const struct metrics_job *job);
/* CSV or JSON. */
MUST_CHECK struct pmukit_error *metrics_print_data(const struct metrics_job *job);
MUST_CHECK struct pmukit_error *ranks_print(const struct ranks *ranks, const struct output *output,
                                            const struct notices *notices);
