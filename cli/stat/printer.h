/* Results out, in perf's layouts: text, -x and -j. */
#pragma once

#include "output/table.h"
#include "stat/settings.h"
#include <locale.h>
#include <time.h>

/* Zero-initialise it. */
struct printer {
	struct output output;
	FILE *out; /* The output's stream, or the data of a page on it. */
	const struct stat_settings *settings;
	const struct measurement *measurement;
	const struct count_job *job;
	locale_t numbers;            /* For -B, or NULL. */
	struct intern_table columns; /* Of --metric-only. */
	time_t start_time;
	bool has_begun;
	size_t print_count;
	struct intern_table remarks; /* Each is made once, however many intervals follow. */
	struct notices notices;
};

/* Writes nothing yet, so a run that gives no results leaves an earlier file as it was. */
MUST_CHECK struct pmukit_error *printer_open(struct printer *printer);
/* Writes what goes before the first results, unless that has been done. */
MUST_CHECK struct pmukit_error *printer_begin(struct printer *printer);
/* Finishes the results, may reorder their rows, prints and flushes. */
MUST_CHECK struct pmukit_error *printer_print(void *printer, struct results *results);
/* Reads the inbox, and prints nothing if it is empty. */
MUST_CHECK struct pmukit_error *regions_print(struct printer *printer, struct region_inbox *inbox);
MUST_CHECK struct pmukit_error *printer_flush(const struct printer *printer);
MUST_CHECK struct pmukit_error *printer_close(struct printer *printer);
void printer_free(struct printer *printer);

/* The layouts, and what they share. */
void text_print_heading(const struct printer *printer, const struct results *results);
void text_print_row(const struct printer *printer, const struct results *results,
                    const struct count_row *row);
void text_print_times(const struct printer *printer, const struct results *results);
/* Number, unit, name (indented by its level in a tree) and marks, with no line end. */
void text_print_value(FILE *out, const struct pmukit_value *value, bool is_metric);
MUST_CHECK struct pmukit_error *csv_print_row(const struct printer *printer,
                                              const struct results *results,
                                              const struct count_row *row);
MUST_CHECK struct pmukit_error *json_print_row(const struct printer *printer,
                                               const struct results *results,
                                               const struct count_row *row);

/* Opens an object, with the time and the unit. */
void json_begin_row(struct json_writer *json, const struct results *results,
                    const struct count_row *row);
MUST_CHECK struct pmukit_error *metric_only_print(struct printer *printer,
                                                  const struct results *results);

/* Whether CSV has "summary" where an interval has its time. */
static inline bool labels_summary(const struct printer *printer, const struct results *results)
{
	const struct stat_settings *settings = printer->settings;

	return !results->timestamp && settings->format == FORMAT_CSV &&
	       settings->job.sums_intervals && !settings->no_csv_summary;
}

/* What follows the value of a metric or a ratio: "%  tma_retiring", "GHz". */
MUST_CHECK struct pmukit_error *row_name_ratio(const struct count_row *row, struct text *name);

#define VALUE_SIZE 64

/* perf's words for a missing value. */
const char *missing_value_words(const struct pmukit_value *value, bool is_metric);
/* The value in its unit, or those words. -1 decimals means the usual number. */
void row_format_value(const struct count_row *row, int decimals, char text[VALUE_SIZE]);
bool row_shows_cpu_count(const struct count_row *row);
/* "cpu", "core" and so on. */
const char *aggregation_name(enum aggregation aggregation);
