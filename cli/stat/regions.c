/* Regions out. No row starts with a value, so readers of perf's formats take none for a count. */
#include "stat/printer.h"

#include "command.h"
#include "output/escape.h"
#include <inttypes.h>
#include <math.h>

#define NAME_WIDTH 32
#define ONLY_CSV BIT(FORMAT_JSON)
#define ONLY_JSON BIT(FORMAT_CSV)

static const struct table_column columns[] = {
	{ .name = "row", .left_out = ONLY_CSV },
	{ .name = "region", .left_out = ONLY_JSON },
	{ .name = "pid", .kind = COLUMN_INTEGER },
	{ .name = "region", .left_out = ONLY_CSV },
	{ .name = "calls", .kind = COLUMN_INTEGER },
	{ .name = "kind", .left_out = ONLY_CSV },
	{ .name = "name", .left_out = ONLY_CSV },
	{ .name = "event", .left_out = ONLY_JSON, .is_optional = true },
	{ .name = "metric", .left_out = ONLY_JSON, .is_optional = true },
	{ .name = "value", .kind = COLUMN_REAL },
	{ .name = "unit" },
	{ .name = "pcnt-running", .kind = COLUMN_PERCENT, .csv_decimals = 2 },
	{ .name = "status" },
	{ .name = "reason", .left_out = ONLY_JSON, .is_optional = true },
};

/* Such a value is printed from the integer, since a double would lose the low bits. */
static bool is_plain_count(const struct region_row *row)
{
	return !row->is_metric && !row->value.reason &&
	       row->value.value == (double)row->value.count;
}

static void fill_row(struct table *table, size_t index)
{
	const struct region_row *row = (const struct region_row *)table->context + index;
	const struct pmukit_value *value = &row->value;

	table_add_static(table, "region");
	table_add_static(table, row->path);
	table_add_int(table, row->pid);
	table_add_static(table, row->path);
	table_add_uint(table, row->calls);
	table_add_static(table, row->is_metric ? "metric" : "event");
	table_add_static(table, value->name);
	table_add_static(table, row->is_metric ? NULL : value->name);
	table_add_static(table, row->is_metric ? value->name : NULL);
	if (is_plain_count(row))
		table_add_uint(table, value->count);
	else
		table_add_real(table, value->reason ? NAN : value->value);
	table_add_static(table, value->unit);
	table_add_real(table, rint(10000 * value->coverage) / 100);
	table_add_static(table, pmukit_status_name(value->status));
	table_add_static(table, value->reason);
}

static void print_text_row(FILE *out, const struct region_row *row)
{
	const struct pmukit_value *value = &row->value;

	if (row->opens_region) {
		fputs("\n   region ", out);
		print_visible(out, row->path);
		fprintf(out, ", %" PRIu64 " call%s\n", row->calls, row->calls == 1 ? "" : "s");
	}
	fputs("     ", out);

	int used = (int)print_visible(out, value->name);

	fprintf(out, "%*s ", MAX(NAME_WIDTH - used, 0), "");
	if (is_plain_count(row))
		fprintf(out, "%18" PRIu64, value->count);
	else if (value->reason)
		fprintf(out, "%18s", missing_value_words(value, row->is_metric));
	else
		fprintf(out, "%18.6g", value->value);
	fputs(*value->unit ? " " : "", out);
	print_visible(out, value->unit);
	if (!value->reason && value->coverage < 1)
		fprintf(out, "  (%s, coverage %.2f%%)", pmukit_status_name(value->status),
		        100 * value->coverage);
	putc('\n', out);
}

static struct pmukit_error *print_text(FILE *out, const struct stat_settings *settings,
                                       const struct region_inbox *inbox)
{
	AUTO_NOTICES struct notices reasons = { 0 };

	vector_for_each(row, &inbox->rows) {
		if (row->opens_report)
			fprintf(out, " Regions of process %d%s:\n", row->pid,
			        settings->repeats != 1 || settings->measure.rerun
			                ? ", in the last run"
			                : "");
		print_text_row(out, row);
		if (row == vector_last(&inbox->rows) || row[1].opens_report)
			putc('\n', out);
		if (row->value.reason)
			TRY(notices_add(&reasons, NOTICE_NOT_COUNTED, NULL, " %s in regions: %s",
			                row->value.name, row->value.reason));
	}
	vector_for_each(reason, &reasons) {
		print_visible(out, reason->line);
		fputs(reason == vector_last(&reasons) ? "\n\n" : "\n", out);
	}
	return NULL;
}

static struct pmukit_error *print_json(FILE *out, struct table *table,
                                       const struct notices *notices)
{
	struct json_writer json = { .out = out, .one_line = true };

	for (size_t i = 0; i < table->row_count; i++) {
		json_begin_object(&json, NULL);
		TRY(table_put_row(table, i, &json));
		json_end_object(&json);
	}
	vector_for_each(notice, notices) {
		json_begin_object(&json, NULL);
		json_put_null(&json, "region");
		json_put_string(&json, "reason", notice->line);
		json_end_object(&json);
	}
	return NULL;
}

struct pmukit_error *regions_print(struct printer *printer, struct region_inbox *inbox)
{
	enum output_format format = printer->settings->format;
	AUTO_TABLE struct table table = TABLE(columns);

	TRY(region_inbox_read(inbox));
	if (!inbox->contents)
		return NULL;
	table.fill = fill_row;
	table.context = inbox->rows.items;
	table.row_count = inbox->rows.count;
	table.no_header = true;
	TRY(printer_begin(printer));
	if (format == FORMAT_JSON)
		return print_json(printer->out, &table, &inbox->notices) ?: printer_flush(printer);
	if (format == FORMAT_CSV)
		TRY(table_write(&table, &printer->output));
	else /* Totals have no place on a chart over time. */
		TRY(print_text(format == FORMAT_HTML ? stderr : printer->out, printer->settings,
		               inbox));
	TRY(printer_flush(printer));
	notices_print(&inbox->notices, stderr);
	return NULL;
}
