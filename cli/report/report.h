/* The parts of `pmukit report`. */
#pragma once

#include "analysis_options.h"
#include "output/number.h"
#include "profile/call_tree.h"
#include "profile/merge.h"
#include <stdio.h>

enum tree_style {
	TREE_GRAPH,
	TREE_FRACTAL,
	TREE_FLAT,
	TREE_FOLDED,
	TREE_NONE
};
enum tree_value {
	TREE_PERCENT,
	TREE_PERIOD,
	TREE_COUNT
};

/* As typed. */
struct report_options {
	struct analysis_options analysis;
	struct string_vector inputs;
	const char *event;
	const char *sort, *call_graph, *format, *output, *separator;
	const char *percent_limit, *percentage, *time_quantum;
	int max_stack, threads;
	bool children, no_children;
	bool branches, no_branches;
	bool inlined, no_inlined;
	bool json, stdio, quiet, inverted, full_source_path;
	bool show_samples, show_period;
	bool header, header_only, stats;
};

struct tree_settings {
	enum tree_style style;
	enum tree_value value;
	double threshold; /* In percent. */
	bool from_callers;
};

/* What the options mean for one recording. */
struct report_settings {
	enum output_format format;
	struct sort_order order;
	struct stack_options stacks;
	struct tree_settings tree;
	double percent_limit;
	bool children;
	bool is_relative; /* Percentages are of what the filters keep. */
};

struct folded_line {
	const char *stack;
	uint64_t period;
};

/* One event's stacks, from any number of recordings. */
struct folded {
	char *event;
	size_t recordings; /* Those that have the event. */
	VECTOR(struct folded_line) lines;
	struct intern_table stacks, other_events;
};

/* Of many recordings, it has no stacks and its reading is not open. */
struct report {
	const struct report_options *options;
	struct report_settings settings;
	struct reading reading;
	struct named_stacks named;
	struct row_table table;
	struct merge merge; /* It has no recordings in a report on one. */
	struct folded folded;
	uint64_t lost_samples;
	bool is_unwound;
};

/* recording.c. A NULL path means the default one. */
MUST_CHECK struct pmukit_error *report_read(struct report *report, const char *path);
void report_free(struct report *report);
bool report_uses_symbols(const struct report *report);
void report_explain_emptiness(const struct report *report);

/* files.c. It reads every input, and then sends stdout to the file of -o. */
MUST_CHECK struct pmukit_error *report_merge_files(struct report *report);

/* folded.c */
MUST_CHECK struct pmukit_error *folded_add(struct folded *folded, const struct report *report);
/* Fails if no recording had the wanted event. If none was wanted, it names those left out. */
MUST_CHECK struct pmukit_error *folded_check_event(const struct folded *folded, const char *wanted);
void folded_print(struct folded *folded);
void folded_free(struct folded *folded);

/* pprof.c. It sorts the report's stacks. */
MUST_CHECK struct pmukit_error *report_print_pprof(struct report *report);

/* settings.c */
MUST_CHECK struct pmukit_error *report_settle(const struct report_options *options,
                                              const struct recording_header *header,
                                              struct report_settings *settings);

/* cells.c */
#define CELL_BUFFER_SIZE 32

/* The period that an event's percentages are of. */
uint64_t report_base(const struct report *report, uint32_t event);
struct row_span report_rows(const struct report *report, uint32_t event);
/* The place, if the column holds one; otherwise NULL. */
const struct place *cell_place(const struct row_table *table, const struct row *row, size_t column);
const char *cell_text(const struct row_table *table, const struct row *row, size_t column,
                      char buffer[CELL_BUFFER_SIZE]);
void print_percent(const struct terminal *terminal, int width, double percent);

/* table.c, tree.c, data.c and summary.c print to stdout. */
MUST_CHECK struct pmukit_error *report_print_tables(const struct report *report);
MUST_CHECK struct pmukit_error *report_print_tree(const struct report *report,
                                                  const struct call_tree *tree, uint64_t base);
void report_print_csv(const struct report *report);
void report_print_json(const struct report *report);
void report_print_header(const struct report *report);
void report_print_stats(const struct report *report);

struct json_writer;
void report_put_header(const struct report *report, struct json_writer *json);
