/* perf's -x format. */
#include "stat/printer.h"

#include "output/escape.h"
#include <inttypes.h>

static void print_field(const struct printer *printer, const char *text)
{
	print_csv_text(printer->out, text, printer->settings->separator);
	fputs(printer->settings->separator, printer->out);
}

static bool shows_spread(const struct printer *printer)
{
	return printer->settings->repeats > 1 && !printer->settings->interval_ms;
}

/* As perf prints a further metric: the fields of a count are there, and empty. */
static struct pmukit_error *print_metric(const struct printer *printer, const struct count_row *row)
{
	const char *separator = printer->settings->separator;
	FILE *out = printer->out;

	fprintf(out, "%s%s%s", separator, separator, separator);
	if (printer->shows_cgroups)
		print_field(printer, row->cgroup ? row->cgroup : "");
	fprintf(out, "%s%s", shows_spread(printer) ? separator : "", separator);
	if (row->metric->result.status == METRIC_OK)
		fprintf(out, "%.2f", 100 * row->metric->coverage);
	fputs(separator, out);
	TRY(metric_line_print_csv(out, row->metric, separator));
	putc('\n', out);
	return NULL;
}

struct pmukit_error *csv_print_row(const struct printer *printer, const struct results *results,
                                   const struct count_row *row)
{
	const char *separator = printer->settings->separator;
	FILE *out = printer->out;
	char value[VALUE_SIZE];

	if (printer->settings->interval_ms)
		fprintf(out, "%16.9f%s", (double)results->timestamp / 1e9, separator);
	if (row->aggregation == AGGREGATE_CPU)
		fputs("CPU", out);
	if (row->aggregation)
		print_field(printer, row->unit_label);
	if (row_shows_cpu_count(row))
		fprintf(out, "%zu%s", row->cpu_count, separator);
	if (row->metric)
		return print_metric(printer, row);
	row_format_value(row, -1, value);
	print_field(printer, value);
	print_field(printer, row->scale_unit);
	print_field(printer, row->name);
	if (printer->shows_cgroups)
		print_field(printer, row->cgroup ? row->cgroup : "");
	if (shows_spread(printer))
		fprintf(out, "%.2f%%%s", series_error_percent(&row->values), separator);
	fprintf(out, "%" PRIu64 "%s%.2f%s", row_running_time(row, results), separator,
	        100 * count_coverage(&row->count), separator);
	if (row->derived_unit)
		fprintf(out, "%.3f", row->derived);
	fputs(separator, out);
	print_csv_text(out, row->derived_unit ? row->derived_unit : "", separator);
	putc('\n', out);
	return NULL;
}
