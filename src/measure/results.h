/* The values of an interval, a run or several runs, ready for any format. */
#pragma once

#include "base/notice.h"
#include "count/name.h"
#include "measure/pass.h"
#include "measure/value.h"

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
	struct pmukit_value value;        /* Its status and numbers wait for results_finish(). */
	const char *cause;                /* See metric_measure(). For an event, the reason. */
	const struct event *event;        /* NULL for a metric. */
	const struct metric *metric;      /* NULL for an event. */
	uint32_t unit_index, event_index; /* In order of first appearance. */
	size_t operand; /* NO_OPERAND if it is shown; else the instance that it holds for metrics.
	                 */
	size_t pass;
	enum aggregation aggregation;
	const char *unit_label; /* "S0-D0-C1", "3" for a CPU, "bash-41"; "" for the whole target. */
	size_t cpu_count;
	const char *cgroup; /* NULL if it is in none. */
	bool excludes_user, excludes_kernel, on_one_core_type, from_rusage;

	struct count count;
	struct series values; /* One for each run that gave a value, before the scale. */

	/* perf's column of ratios. Its `unit` is NULL if there is none. */
	struct {
		double value;
		const char *unit;
		bool is_scaled;
	} ratio;
};

struct count_rows VECTOR_OF(struct count_row);

/* Zero-initialise it. */
struct results {
	struct count_rows rows; /* By unit, then by event. */
	struct series elapsed;  /* Nanoseconds with counting on; one value for each run. */
	size_t pass_count;      /* How many times the workload ran for one set of counts. */
	bool has_usage;
	struct series user_time, system_time, peak_kibibytes;
	uint64_t timestamp; /* For the caller: nanoseconds from the start to the interval's end. */
	struct arena arena;
};

void results_free(struct results *results);

/* Fills empty results from the measurement's passes, which have been read. */
MUST_CHECK struct pmukit_error *results_fill(struct results *results,
                                             const struct measurement *measurement,
                                             const struct pass *passes);
/* Adds another run of the same events on the same target. */
MUST_CHECK struct pmukit_error *results_add_run(struct results *total, const struct results *run);
/* Lengthens one run by its next interval. */
MUST_CHECK struct pmukit_error *results_add_interval(struct results *total,
                                                     const struct results *interval);
/* Sets the values and ratios, and replaces each unit's operand rows with its metrics' rows. */
MUST_CHECK struct pmukit_error *results_finish(struct results *results,
                                               const struct measurement *measurement);

/* Adds a notice for each reason and note of finished results, unless it is among those `made`. */
MUST_CHECK struct pmukit_error *results_add_notices(const struct results *results,
                                                    struct intern_table *made,
                                                    struct notices *notices);

/* The rest is for the parts of this module. */

/* Appends `label` and `note` to the row's note, unless `note` is NULL or empty. */
MUST_CHECK struct pmukit_error *row_add_note(struct count_row *row, struct results *results,
                                             const char *label, const char *note);
/* Gives a row the value of a tool event, or rusage's in place of a counter that was denied. */
void row_fill_from_tool(struct count_row *row, const struct pass *pass, bool has_command);
void row_fill_from_usage(struct count_row *row, const struct pass *pass);
uint64_t timeval_nanoseconds(struct timeval time);
/* `first` to `end` are the rows of one unit. */
void rows_find_ratios(struct count_row *first, const struct count_row *end, double elapsed);
