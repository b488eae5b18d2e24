/* The results of an interval, a run or several runs, ready for any format. */
#pragma once

#include "count/name.h"
#include "stat/metric_line.h"
#include "stat/selection.h"
#include <sys/resource.h>

/* A running mean. All zero is the empty series. */
struct series {
	size_t count;
	double mean, squared_distances;
};

void series_add(struct series *series, double value);
/* The standard error of the mean, which is the spread that perf shows. */
double series_error(const struct series *series);
double series_error_percent(const struct series *series);

#define NO_OPERAND SIZE_MAX

/* One event or metric in one unit: the whole target, or a CPU, core, socket or thread. */
struct count_row {
	const struct event *event; /* NULL for a metric. */
	const struct metric_line *metric;
	uint32_t unit_index, event_index; /* In order of first appearance. */
	size_t operand; /* NO_OPERAND if the row is shown; else the instance that it holds for
	                   metrics. */
	size_t pass;
	enum aggregation aggregation;
	const char *unit_label; /* "S0-D0-C1", "3" for a CPU, "bash-41"; "" for the whole target. */
	size_t cpu_count;
	const char *name;
	const char *cgroup; /* NULL if it is in none. */
	bool excludes_user, excludes_kernel, on_one_core_type, left_unscaled, from_rusage;

	struct count count;
	struct series values; /* One for each run that gave a value, before `scale`. */
	double scale;
	const char *scale_unit;
	const char *reason; /* Why it has no value, or NULL. */
	const char *note;   /* What to know about its value, or NULL. */

	double derived;
	const char *derived_unit; /* NULL if nothing is derived. */
};

struct count_rows VECTOR_OF(struct count_row);

/* Zero-initialise it. */
struct results {
	struct count_rows rows; /* By unit, then by event. */
	struct series elapsed;  /* Nanoseconds with counting on; one value for each run. */
	size_t pass_count;      /* How many times the workload ran for one set of counts. */
	bool has_usage;
	struct series user_time, system_time, peak_kibibytes;
	uint64_t timestamp; /* Nanoseconds from the start to the end of this interval. */
	struct arena arena;
};

/* What is known of a stretch of counting besides its counters. */
struct period {
	uint64_t elapsed, timestamp;
	const struct rusage *usage; /* NULL unless the period is the whole life of a workload. */
};

/* What one pass of the schedule counted. */
struct pass {
	struct counter_set counters;
	struct period period;
	struct rusage usage;
	bool is_skipped, cpus_have_changed;
};

void results_free(struct results *results);

/* Fills empty results from the selection's passes, which have been read. */
MUST_CHECK struct pmukit_error *results_fill(struct results *results,
                                             const struct selection *selection,
                                             const struct pass *passes, const struct target *target,
                                             const struct stat_settings *settings);
/* Adds another run of the same events on the same target. */
MUST_CHECK struct pmukit_error *results_add_run(struct results *total, const struct results *run);
/* Sets each row's derived value from the other rows of its unit. */
void results_derive(struct results *results);
/* Replaces each unit's operand rows with its metrics' rows. */
MUST_CHECK struct pmukit_error *results_evaluate(struct results *results,
                                                 const struct selection *selection,
                                                 const struct stat_settings *settings);

/* Appends `label` and `note` to the row's note, unless `note` is NULL or empty. */
MUST_CHECK struct pmukit_error *row_add_note(struct count_row *row, struct results *results,
                                             const char *label, const char *note);

/* Gives a row the value of a tool event, or rusage's in place of a counter that was denied. */
void row_fill_from_tool(struct count_row *row, const struct period *period);
void row_fill_from_usage(struct count_row *row, const struct period *period);
uint64_t timeval_nanoseconds(struct timeval time);
