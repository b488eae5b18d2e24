/* --metric-only: a line for each unit, and a column for each metric or ratio. */
#include "stat/printer.h"

#include "as_perf.h"
#include "base/scan.h"
#include "command.h"
#include "output/escape.h"
#include <math.h>

#define LEAST_WIDTH 12

/* As in perf, rates and CPU use are no metrics, and -M leaves out the usual ratios. */
static bool is_shown(const struct printer *printer, const struct count_row *row)
{
	const char *unit = row->ratio.unit;

	return row->metric || (unit && !measure_has_metrics(&printer->settings->measure) &&
	                       !has_suffix(unit, "/sec") && strcmp(unit, "CPUs utilized") != 0);
}

/* Its key is the title, a NUL, and what tells it from others of that title. */
static struct pmukit_error *find_column(struct printer *printer, const struct count_row *row,
                                        uint32_t *column)
{
	AUTO_TEXT struct text key = { 0 };

	TRY(row_name_ratio(row, &key));
	text_printf(&key, "%c%s %s", 0, row->value.name, row->cgroup ?: "");
	TRY(text_check(&key));
	return intern_add(&printer->columns, key.data, key.length, column);
}

static int width_of(const char *title)
{
	return MAX((int)visible_width(title), LEAST_WIDTH);
}

static void print_field(const struct printer *printer, const char *text, int width)
{
	if (printer->settings->format == FORMAT_CSV) {
		print_csv_text(printer->out, text, printer->output.separator);
		fputs(printer->output.separator, printer->out);
	} else {
		fprintf(printer->out, "%*s", MAX(width - (int)visible_width(text), 0) + 2, "");
		print_visible(printer->out, text);
	}
}

static void print_titles(const struct printer *printer, const struct results *results)
{
	enum aggregation aggregation = printer->settings->measure.aggregation;

	if (results->timestamp || labels_summary(printer, results))
		print_field(printer, "time", 16);
	if (aggregation)
		print_field(printer, aggregation_name(aggregation), 16);
	if (results->rows.count && row_shows_cpu_count(results->rows.items))
		print_field(printer, "cpus", 4);
	vector_for_each(title, &printer->columns.keys)
		print_field(printer, title->bytes, LEAST_WIDTH);
	putc('\n', printer->out);
}

static void print_line_start(const struct printer *printer, const struct results *results,
                             const struct count_row *row)
{
	char text[VALUE_SIZE];

	snprintf(text, sizeof(text), "%.9f", (double)results->timestamp / 1e9);
	if (results->timestamp || labels_summary(printer, results))
		print_field(printer, results->timestamp ? text : "summary", 16);
	snprintf(text, sizeof(text), "%s%s", row->aggregation == AGGREGATE_CPU ? "CPU" : "",
	         row->unit_label);
	if (row->aggregation)
		print_field(printer, text, 16);
	snprintf(text, sizeof(text), "%zu", row->cpu_count);
	if (row_shows_cpu_count(row))
		print_field(printer, text, 4);
}

static struct pmukit_error *print_unit(struct printer *printer, const struct results *results,
                                       const struct count_row *first, const struct count_row *end)
{
	AUTO_VECTOR VECTOR(double) values = { 0 };
	struct json_writer json = { .out = printer->out, .one_line = true };
	enum output_format format = printer->settings->format;
	bool is_scaled = false;
	uint32_t column;

	while (values.count < printer->columns.keys.count)
		TRY(vector_push(&values, NAN));
	for (const struct count_row *row = first; row < end; row++) {
		if (!is_shown(printer, row))
			continue;
		TRY(find_column(printer, row, &column));
		values.items[column] = row->metric ? row->value.value : row->ratio.value;
		is_scaled |= row->value.status == PMUKIT_SCALED || row->ratio.is_scaled;
	}
	if (format == FORMAT_JSON)
		json_begin_row(&json, results, first);
	else
		print_line_start(printer, results, first);
	for (size_t i = 0; i < values.count; i++) {
		const char *title = printer->columns.keys.items[i].bytes;
		char text[VALUE_SIZE] = "";

		if (isfinite(values.items[i]))
			snprintf(text, sizeof(text), "%.*f", fabs(values.items[i]) < 0.1 ? 6 : 2,
			         values.items[i]);
		if (format == FORMAT_JSON)
			json_put_string(&json, title, text);
		else
			print_field(printer, *text || format == FORMAT_CSV ? text : "-",
			            width_of(title));
	}
	if (format != FORMAT_JSON) {
		fputs(is_scaled && format == FORMAT_TABLE ? "  (scaled)\n" : "\n", printer->out);
		return NULL;
	}
	if (is_scaled && !is_called_perf())
		json_put_string(&json, "status", pmukit_status_name(PMUKIT_SCALED));
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *metric_only_print(struct printer *printer, const struct results *results)
{
	const struct count_row *rows = results->rows.items;
	enum output_format format = printer->settings->format;
	size_t known = printer->columns.keys.count;
	uint32_t column;

	vector_for_each(row, &results->rows)
		if (is_shown(printer, row))
			TRY(find_column(printer, row, &column));
	if (!printer->columns.keys.count) {
		if (!printer->print_count)
			print_notice("these events give no metric; name one with -M");
		return NULL;
	}
	if (format != FORMAT_JSON && (known < printer->columns.keys.count ||
	                              (format == FORMAT_TABLE && !results->timestamp)))
		print_titles(printer, results);
	for (size_t first = 0, end = 0; first < results->rows.count; first = end) {
		while (end < results->rows.count && rows[end].unit_index == rows[first].unit_index)
			end++;
		TRY(print_unit(printer, results, rows + first, rows + end));
	}
	return NULL;
}
