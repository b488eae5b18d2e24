/* Regions out. No row starts with a value, so readers of perf's formats take none for a count. */
#include "stat/regions.h"

#include "command.h"
#include "output/escape.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NAME_WIDTH 32

static const char *const status_names[] = {
	[PMUKIT_REGION_MEASURED] = "measured",
	[PMUKIT_REGION_SCALED] = "scaled",
	[PMUKIT_REGION_NEVER_RAN] = "never-ran",
	[PMUKIT_REGION_UNAVAILABLE] = "unavailable",
	[PMUKIT_REGION_ZERO_DENOMINATOR] = "zero-denominator",
};

/* Such a value is printed from the integer, since a double would lose the low bits. */
static bool is_plain_count(const struct region_row *row)
{
	return !row->is_metric && !row->value.reason &&
	       row->value.value == (double)row->value.count;
}

static void format_value(const struct region_row *row, int digits, char text[VALUE_SIZE])
{
	if (is_plain_count(row))
		snprintf(text, VALUE_SIZE, "%" PRIu64, row->value.count);
	else if (!row->value.reason)
		snprintf(text, VALUE_SIZE, "%.*g", digits, row->value.value);
	else if (row->is_metric)
		snprintf(text, VALUE_SIZE, "<no value>");
	else
		snprintf(text, VALUE_SIZE, "<not %s>",
		         row->value.status == PMUKIT_REGION_UNAVAILABLE ? "supported" : "counted");
}

static void print_text_row(const struct printer *printer, const struct region_row *row)
{
	const struct stat_settings *settings = printer->settings;
	FILE *out = printer->out;
	char value[VALUE_SIZE];

	if (row->opens_report)
		fprintf(out, " Regions of process %d%s:\n", row->pid,
		        settings->repeats != 1 || settings->rerun ? ", in the last run" : "");
	if (row->opens_region) {
		fputs("\n   region ", out);
		print_visible(out, row->path);
		fprintf(out, ", %" PRIu64 " call%s\n", row->calls, row->calls == 1 ? "" : "s");
	}
	fputs("     ", out);

	int used = (int)print_visible(out, row->value.name);

	format_value(row, 6, value);
	fprintf(out, "%*s %18s%s", MAX(NAME_WIDTH - used, 0), "", value,
	        *row->value.unit ? " " : "");
	print_visible(out, row->value.unit);
	if (!row->value.reason && row->value.coverage < 1)
		fprintf(out, "  (%s, coverage %.2f%%)", status_names[row->value.status],
		        100 * row->value.coverage);
	putc('\n', out);
}

/* Each event's reason once, however many regions share it. */
static struct pmukit_error *print_reasons(FILE *out, const struct region_inbox *inbox)
{
	AUTO(intern_table_free) struct intern_table seen = { 0 };

	vector_for_each(row, &inbox->rows) {
		AUTO_TEXT struct text line = { 0 };
		size_t known = seen.keys.count;
		uint32_t id;

		if (!row->value.reason)
			continue;
		text_printf(&line, " %s in regions: %s", row->value.name, row->value.reason);
		TRY(text_check(&line));
		TRY(intern_add(&seen, line.data, line.length, &id));
		if (id == known) {
			print_visible(out, line.data);
			putc('\n', out);
		}
	}
	if (seen.keys.count)
		putc('\n', out);
	return NULL;
}

static struct pmukit_error *print_text(const struct printer *printer,
                                       const struct region_inbox *inbox)
{
	vector_for_each(row, &inbox->rows) {
		print_text_row(printer, row);
		if (row == vector_last(&inbox->rows) || row[1].opens_report)
			putc('\n', printer->out);
	}
	return print_reasons(printer->out, inbox);
}

static void print_csv_row(FILE *out, const char *separator, const struct region_row *row)
{
	char value[VALUE_SIZE];

	format_value(row, 9, value);
	fprintf(out, "region%s%d%s", separator, row->pid, separator);
	print_csv_text(out, row->path, separator);
	fprintf(out, "%s%" PRIu64 "%s%s%s", separator, row->calls, separator,
	        row->is_metric ? "metric" : "event", separator);
	print_csv_text(out, row->value.name, separator);
	fprintf(out, "%s%s%s", separator, row->value.reason ? "" : value, separator);
	print_csv_text(out, row->value.unit, separator);
	fprintf(out, "%s%.2f%s", separator, 100 * row->value.coverage, separator);
	print_csv_text(out, status_names[row->value.status], separator);
	putc('\n', out);
}

static void print_json_row(FILE *out, const struct region_row *row)
{
	struct json_writer json = { .out = out, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "region", row->path);
	json_put_int(&json, "pid", row->pid);
	json_put_uint(&json, "calls", row->calls);
	json_put_string(&json, row->is_metric ? "metric" : "event", row->value.name);
	if (is_plain_count(row))
		json_put_uint(&json, "value", row->value.count);
	else
		json_put_double(&json, "value", row->value.reason ? NAN : row->value.value);
	json_put_string(&json, "unit", row->value.unit);
	json_put_double(&json, "pcnt-running", round(10000 * row->value.coverage) / 100);
	json_put_string(&json, "status", status_names[row->value.status]);
	if (row->value.reason)
		json_put_string(&json, "reason", row->value.reason);
	json_end_object(&json);
}

static void print_warning(const struct printer *printer, const char *warning)
{
	struct json_writer json = { .out = printer->out, .one_line = true };

	if (!printer->settings->json) {
		print_notice("%s", warning);
		return;
	}
	json_begin_object(&json, NULL);
	json_put_null(&json, "region");
	json_put_string(&json, "reason", warning);
	json_end_object(&json);
}

static int compare_ints(const void *first, const void *second)
{
	return COMPARE(*(const int *)first, *(const int *)second);
}

static void warn_of_missing_totals(const struct printer *printer, struct region_inbox *inbox)
{
	size_t next = 0;

	vector_sort(&inbox->started, compare_ints);
	vector_sort(&inbox->finished, compare_ints);
	vector_for_each(pid, &inbox->started) {
		char warning[160];

		while (next < inbox->finished.count && inbox->finished.items[next] < *pid)
			next++;
		if (next < inbox->finished.count && inbox->finished.items[next] == *pid) {
			next++;
			continue;
		}
		snprintf(warning, sizeof(warning),
		         "the regions of process %d are not shown: it did not reach "
		         "pmukit_regions_free(), or could not report",
		         *pid);
		print_warning(printer, warning);
	}
}

struct pmukit_error *regions_print(struct printer *printer, struct region_inbox *inbox)
{
	const struct stat_settings *settings = printer->settings;

	TRY(region_inbox_read(inbox));
	if (!inbox->contents)
		return NULL;
	TRY(printer_begin(printer));
	if (settings->html) {
		/* Totals have no place on a chart over time. */
		TRY(print_text(&(struct printer){ .out = stderr, .settings = settings }, inbox));
	} else if (settings->json) {
		vector_for_each(row, &inbox->rows)
			print_json_row(printer->out, row);
	} else if (settings->separator) {
		vector_for_each(row, &inbox->rows)
			print_csv_row(printer->out, settings->separator, row);
	} else {
		TRY(print_text(printer, inbox));
	}
	TRY(printer_flush(printer));
	if (inbox->fault)
		print_warning(printer, inbox->fault);
	else
		warn_of_missing_totals(printer, inbox);
	return printer_flush(printer);
}
