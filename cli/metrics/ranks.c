#include "metrics/print.h"

#include "stats/imbalance.h"
#include <math.h>
#include <string.h>

enum {
	NAME_COLUMN = 1
};

static const struct table_column columns[] = {
	{ .name = "kind", .left_out = BIT(FORMAT_JSON) },
	[NAME_COLUMN] = { .name = "name", .title = "", .width_limit = 48 },
	{ .name = "unit", .title = "" },
	{ .name = "status" },
	{ .name = "max_file" },
	{ .name = "file_count", .kind = COLUMN_INTEGER },
	{ .name = "value", .title = "Total", .kind = COLUMN_REAL },
	{ .name = "min", .title = "Min", .kind = COLUMN_REAL },
	{ .name = "mean", .title = "Mean", .kind = COLUMN_REAL },
	{ .name = "max", .title = "Max", .kind = COLUMN_REAL },
	{ .name = "imbalance", .title = "Imbalance", .kind = COLUMN_REAL },
	{ .name = "reason", .left_out = BIT(FORMAT_CSV) },
	{ .title = "Max in", .width_limit = 40 },
	{ .title = "" },
};

static void add_figure(struct table *table, double number)
{
	table_add_real(table, number);
	if (isfinite(number))
		table_show(table, number == floor(number) || fabs(number) >= 1e4 ? "%.0f" : "%.4g",
		           number);
}

static void add_row(struct table *table, const struct ranks *ranks, const struct rank_value *value)
{
	bool is_whole = value->file_count == ranks->paths.count;
	double mean = value->file_count ? value->sum / (double)value->file_count : NAN;
	double imbalance =
		value->file_count ? imbalance_of(value->minimum, mean, value->maximum) : NAN;

	table_add_static(table, value->is_metric ? "metric" : "count");
	table_add_static(table, value->name);
	table_add_static(table, value->unit);
	table_add_static(table, !value->file_count    ? "unavailable"
	                        : !is_whole           ? "partial"
	                        : value->is_simulated ? "simulated"
	                        : value->is_scaled    ? "scaled"
	                                              : "measured");
	table_add_static(table, value->file_of_maximum);
	table_add_uint(table, value->file_count);
	/* A count's sum or a metric's mean exists only if every file has its part of it. */
	add_figure(table, !is_whole ? NAN : value->is_metric ? mean : value->sum);
	if (value->is_metric)
		table_show(table, "-");
	add_figure(table, value->file_count ? value->minimum : NAN);
	add_figure(table, mean);
	add_figure(table, value->file_count ? value->maximum : NAN);
	table_add_real(table, imbalance);
	if (isfinite(imbalance))
		table_show(table, "%.1f%%", 100 * imbalance);
	table_add_static(table, value->reason);
	table_add_static(table, value->file_of_maximum);
	if (is_whole)
		table_add_static(table, value->is_scaled ? "scaled" : "");
	else
		table_printf(table, "in %zu of the files%s%s", value->file_count,
		             value->reason ? "; " : "", value->reason ?: "");
}

static void add_rows(struct table *table, const struct ranks *ranks, bool of_metrics)
{
	vector_for_each(value, &ranks->values)
		if (value->is_metric == of_metrics)
			add_row(table, ranks, value);
}

static struct pmukit_error *put_rows(struct json_writer *json, const struct ranks *ranks,
                                     bool of_metrics)
{
	struct table_column renamed[ARRAY_SIZE(columns)];
	AUTO_TABLE struct table table = TABLE(renamed);

	memcpy(renamed, columns, sizeof(columns));
	renamed[NAME_COLUMN].name = of_metrics ? "name" : "event";
	add_rows(&table, ranks, of_metrics);
	return table_put_rows(&table, json, of_metrics ? "metrics" : "counts");
}

static struct pmukit_error *print_json(const struct ranks *ranks, FILE *out,
                                       const struct notices *notices)
{
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "files");
	vector_for_each(path, &ranks->paths)
		json_put_string(&json, NULL, *path);
	json_end_array(&json);
	TRY(put_rows(&json, ranks, false) ?: put_rows(&json, ranks, true));
	notices_put(notices, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *ranks_print(const struct ranks *ranks, const struct output *output,
                                 const struct notices *notices)
{
	AUTO_TABLE struct table table = TABLE(columns);

	if (output->format == FORMAT_JSON)
		return print_json(ranks, output->stream, notices);
	if (output->format == FORMAT_TABLE)
		fprintf(output->stream,
		        "# %zu files. The imbalance is how far the maximum lies above the mean.\n",
		        ranks->paths.count);
	add_rows(&table, ranks, false);
	add_rows(&table, ranks, true);
	return table_write(&table, output);
}
