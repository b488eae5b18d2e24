/* Results out, as text, CSV or JSON lines. */
#pragma once

#include "base/intern.h"
#include "stat/results.h"
#include <stdio.h>

/* Zero-initialise it. */
struct printer {
	FILE *out;
	const struct stat_settings *settings;
	bool shows_cgroups;
	time_t start_time;
	bool has_begun;
	size_t print_count;
	struct intern_table remarks_made; /* Each is made once, however many intervals follow. */
};

/* Writes nothing yet, so a run that gives no results leaves an earlier file as it was. */
MUST_CHECK struct pmukit_error *printer_open(struct printer *printer,
                                             const struct stat_settings *settings);
/* Writes what goes before the first results, unless that has been done. */
MUST_CHECK struct pmukit_error *printer_begin(struct printer *printer);
MUST_CHECK struct pmukit_error *printer_flush(const struct printer *printer);
MUST_CHECK struct pmukit_error *printer_close(struct printer *printer);
void printer_free(struct printer *printer);
/* Adds derived values and metrics, may reorder the rows, prints and flushes. */
MUST_CHECK struct pmukit_error *
printer_print(struct printer *printer, const struct selection *selection, struct results *results);
/* For -v: each attr as opened, and its raw readings. */
void print_counter_details(const struct counter_set *set);

/* The formats, and what they share. */
/* Turns `out` into the data of a page, which takes the rows of JSON. */
MUST_CHECK struct pmukit_error *html_start(struct printer *printer);
void text_print_heading(const struct printer *printer, const struct results *results);
void text_print_row(const struct printer *printer, const struct results *results,
                    const struct count_row *row);
void text_print_times(const struct printer *printer, const struct results *results);
MUST_CHECK struct pmukit_error *csv_print_row(const struct printer *printer,
                                              const struct results *results,
                                              const struct count_row *row);
MUST_CHECK struct pmukit_error *json_print_row(const struct printer *printer,
                                               const struct results *results,
                                               const struct count_row *row);

#define VALUE_SIZE 64

/* The value in its unit, or perf's words for a missing one. -1 decimals means the usual number. */
void row_format_value(const struct count_row *row, int decimals, char value[VALUE_SIZE]);
/* Nanoseconds for which it ran, in the mean run. */
uint64_t row_running_time(const struct count_row *row, const struct results *results);
bool row_shows_cpu_count(const struct count_row *row);
/* "cpu", "core" and so on. */
const char *aggregation_name(enum aggregation aggregation);
