#include "metrics/ranks.h"
#include "output/escape.h"
#include "output/table.h"
#include "stats/imbalance.h"
#include <math.h>

enum figure {
	VALUE,
	MINIMUM,
	MEAN,
	MAXIMUM,
	IMBALANCE,
	FIGURES,
};

static const char *const figure_names[FIGURES] = { "value", "min", "mean", "max", "imbalance" };

/* The value is a count's sum or a metric's mean, and exists only if every file has its part of it.
 */
static double figure_of(const struct ranks *ranks, const struct rank_value *value,
                        enum figure figure)
{
	double mean = value->file_count ? value->sum / (double)value->file_count : NAN;
	const double figures[FIGURES] = {
		[VALUE] = value->file_count < ranks->paths.count ? NAN
		          : value->is_metric                     ? mean
		                                                 : value->sum,
		[MINIMUM] = value->minimum,
		[MEAN] = mean,
		[MAXIMUM] = value->maximum,
		[IMBALANCE] = imbalance_of(value->minimum, mean, value->maximum),
	};

	return value->file_count ? figures[figure] : NAN;
}

static const char *status_of(const struct ranks *ranks, const struct rank_value *value)
{
	if (value->file_count < ranks->paths.count)
		return value->file_count ? "partial" : "unavailable";
	return value->is_scaled ? "scaled" : "measured";
}

static void add_row(struct table *table, const struct ranks *ranks, const struct rank_value *value)
{
	table_add(table, value->name);
	table_add(table, value->unit);
	for (enum figure figure = VALUE; figure < FIGURES; figure++) {
		double number = figure_of(ranks, value, figure);

		if (isnan(number) || (figure == VALUE && value->is_metric))
			table_add(table, "-");
		else if (figure == IMBALANCE)
			table_printf(table, "%.1f%%", 100 * number);
		else
			table_printf(table,
			             number == floor(number) || fabs(number) >= 1e4 ? "%.0f"
			                                                            : "%.4g",
			             number);
	}
	table_add(table, value->file_of_maximum ?: "-");
	if (value->file_count < ranks->paths.count)
		table_printf(table, "in %zu of the files%s%s", value->file_count,
		             value->reason ? "; " : "", value->reason ?: "");
	else
		table_add(table, value->is_scaled ? "scaled" : "");
}

struct pmukit_error *ranks_print_text(const struct ranks *ranks)
{
	static const struct table_column columns[] = {
		{ .title = "", .width_limit = 48 },
		{ .title = "" },
		{ .title = "Total", .right_aligned = true },
		{ .title = "Min", .right_aligned = true },
		{ .title = "Mean", .right_aligned = true },
		{ .title = "Max", .right_aligned = true },
		{ .title = "Imbalance", .right_aligned = true },
		{ .title = "Max in", .width_limit = 40 },
		{ .title = "" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	printf("# %zu files. The imbalance is how far the maximum lies above the mean.\n",
	       ranks->paths.count);
	for (int is_metric = 0; is_metric <= 1; is_metric++)
		vector_for_each(value, &ranks->values)
			if (value->is_metric == is_metric)
				add_row(&table, ranks, value);
	return table_print(&table, stdout);
}

void ranks_print_csv(const struct ranks *ranks, const char *separator)
{
	printf("kind%sname%sunit%sstatus%smax_file%sfile_count", separator, separator, separator,
	       separator, separator);
	array_for_each(name, figure_names)
		printf("%s%s", separator, *name);
	putchar('\n');
	vector_for_each(value, &ranks->values) {
		const char *words[] = { value->is_metric ? "metric" : "count", value->name,
			                value->unit, status_of(ranks, value),
			                value->file_of_maximum ?: "" };

		array_for_each(word, words) {
			print_csv_text(stdout, *word, separator);
			fputs(separator, stdout);
		}
		printf("%zu", value->file_count);
		for (enum figure figure = VALUE; figure < FIGURES; figure++) {
			fputs(separator, stdout);
			if (!isnan(figure_of(ranks, value, figure)))
				printf("%.15g", figure_of(ranks, value, figure));
		}
		putchar('\n');
	}
}

static void put_value(struct json_writer *json, const struct ranks *ranks,
                      const struct rank_value *value)
{
	json_begin_object(json, NULL);
	json_put_string(json, value->is_metric ? "name" : "event", value->name);
	for (enum figure figure = VALUE; figure < FIGURES; figure++)
		json_put_double(json, figure_names[figure], figure_of(ranks, value, figure));
	json_put_string(json, "max_file", value->file_of_maximum);
	json_put_uint(json, "file_count", value->file_count);
	json_put_string(json, "unit", value->unit);
	json_put_string(json, "status", status_of(ranks, value));
	json_put_string(json, "reason", value->reason);
	json_end_object(json);
}

void ranks_print_json(const struct ranks *ranks)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "files");
	vector_for_each(path, &ranks->paths)
		json_put_string(&json, NULL, *path);
	json_end_array(&json);
	for (int is_metric = 0; is_metric <= 1; is_metric++) {
		json_begin_array(&json, is_metric ? "metrics" : "counts");
		vector_for_each(value, &ranks->values)
			if (value->is_metric == is_metric)
				put_value(&json, ranks, value);
		json_end_array(&json);
	}
	json_end_object(&json);
}
