/* perf's -x format. */
#include "stat/printer.h"

#include "output/escape.h"
#include <inttypes.h>

static void print_field(const struct printer *printer, const char *text)
{
	print_csv_text(printer->out, text, printer->settings->separator);
	fputs(printer->settings->separator, printer->out);
}

void csv_print_row(const struct printer *printer, const struct results *results,
                   const struct row *row)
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
	row_format_value(row, -1, value);
	print_field(printer, value);
	print_field(printer, row->scale_unit);
	print_field(printer, row->name);
	if (printer->shows_cgroups)
		print_field(printer, row->cgroup ? row->cgroup : "");
	if (printer->settings->repeats > 1 && !printer->settings->interval_ms)
		fprintf(out, "%.2f%%%s", series_error_percent(&row->values), separator);
	fprintf(out, "%" PRIu64 "%s%.2f%s", row_running_time(row, results), separator,
	        100 * count_coverage(&row->count), separator);
	if (row->derived_unit)
		fprintf(out, "%.3f", row->derived);
	fputs(separator, out);
	print_csv_text(out, row->derived_unit ? row->derived_unit : "", separator);
	putc('\n', out);
}
