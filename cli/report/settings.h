/* The options of `pmukit report`, and what they mean for one recording. */
#pragma once

#include "analysis_options.h"
#include "report/report.h"
#include "wall_options.h"

/* As typed. */
struct report_options {
	struct report_settings settings; /* Those that an option gives outright, and the format. */
	struct analysis_options analysis;
	struct output_options output;
	struct core_merging merging;
	struct wall_words wall;
	struct string_vector inputs;
	const char *sort, *fields, *call_graph;
	const char *percent_limit, *percentage, *time_quantum;
	int max_stack, threads;
	bool children, no_children;
	bool branches, no_branches;
	bool inlined, no_inlined;
	bool stdio, inverted;
	bool raw_trace, no_group;
	bool lists_tasks, dumps_records;
};

/* What does not depend on the recording. */
MUST_CHECK struct pmukit_error *report_check_options(struct report_options *options);
/* Whether -g asks for lines or addresses. */
bool report_splits_trees(const struct report_options *options);
/* Fills the report's settings. Tracepoints' keys need its `analysis` to be set. */
MUST_CHECK struct pmukit_error *report_settle(const struct report_options *options,
                                              const struct recording_header *header,
                                              struct report *report);
