/* perf's -x and -j. Which fields a row has depends on the row, so they are no tables. */
#include "stat/printer.h"

#include "as_perf.h"
#include "output/escape.h"
#include <inttypes.h>
#include <math.h>

static bool shows_spread(const struct stat_settings *settings)
{
	return settings->repeats > 1 && !settings->job.interval_ms;
}

/* In the mean run. */
static uint64_t running_time(const struct count_row *row, const struct results *results)
{
	return row->count.running / results->elapsed.count;
}

struct pmukit_error *row_name_ratio(const struct count_row *row, struct text *name)
{
	text_add(name, row->metric ? row->value.unit : row->ratio.unit ?: "");
	if (row->metric) {
		text_separate(name, "  ");
		text_add(name, row->value.name);
	}
	return text_check(name);
}

static void print_field(const struct printer *printer, const char *text)
{
	print_csv_text(printer->out, text, printer->output.separator);
	fputs(printer->output.separator, printer->out);
}

/* As perf prints a further metric, the fields of a count are there, and empty. */
struct pmukit_error *csv_print_row(const struct printer *printer, const struct results *results,
                                   const struct count_row *row)
{
	const struct stat_settings *settings = printer->settings;
	const char *separator = printer->output.separator;
	AUTO_TEXT struct text ratio = { 0 };
	char value[VALUE_SIZE] = "";
	FILE *out = printer->out;

	TRY(row_name_ratio(row, &ratio));
	if (labels_summary(printer, results))
		print_field(printer, "summary");
	if (results->timestamp)
		fprintf(out, "%*.9f%s", is_called_perf() ? 0 : 16, (double)results->timestamp / 1e9,
		        separator);
	if (row->aggregation == AGGREGATE_CPU)
		fputs("CPU", out);
	if (row->aggregation)
		print_field(printer, row->unit_label);
	if (row_shows_cpu_count(row))
		fprintf(out, "%zu%s", row->cpu_count, separator);
	if (row->event)
		row_format_value(row, -1, value);
	print_field(printer, value);
	print_field(printer, row->event ? row->value.unit : "");
	print_field(printer, row->event ? row->value.name : "");
	if (settings->cgroups.count)
		print_field(printer, row->cgroup ?: "");
	if (shows_spread(settings) && row->event)
		fprintf(out, "%.2f%%", series_error_percent(&row->values));
	fputs(shows_spread(settings) ? separator : "", out);
	if (row->event)
		fprintf(out, "%" PRIu64 "%s%.2f%s", running_time(row, results), separator,
		        100 * count_coverage(&row->count), separator);
	else if (value_exists(&row->value))
		fprintf(out, "%s%.2f%s%.9g", separator, 100 * row->value.coverage, separator,
		        row->value.value);
	else
		fprintf(out, "%s%s", separator, separator);
	if (row->ratio.unit)
		fprintf(out, "%.3f", row->ratio.value);
	fputs(separator, out);
	print_csv_text(out, text_string(&ratio), separator);
	putc('\n', out);
	return NULL;
}

static double to_hundredths(double value)
{
	return rint(value * 100) / 100;
}

/* perf's value is a string, and 0 where there is no unit. */
static void put_ratio(struct json_writer *json, double value, const char *unit)
{
	char text[VALUE_SIZE];

	snprintf(text, sizeof(text), "%f", *unit ? value : 0);
	if (is_called_perf())
		json_put_string(json, "metric-value", text);
	else
		json_put_double(json, "metric-value", value);
	json_put_string(json, "metric-unit", unit);
}

static void put_count(struct json_writer *json, const struct stat_settings *settings,
                      const struct results *results, const struct count_row *row)
{
	char value[VALUE_SIZE];

	row_format_value(row, 6, value);
	json_put_string(json, "counter-value", value);
	json_put_string(json, "unit", row->value.unit);
	json_put_string(json, "event", row->value.name);
	if (settings->cgroups.count)
		json_put_string(json, "cgroup", row->cgroup ?: "");
	if (shows_spread(settings))
		json_put_double(json, "variance",
		                to_hundredths(series_error_percent(&row->values)));
	json_put_uint(json, "event-runtime", running_time(row, results));
	json_put_double(json, "pcnt-running", to_hundredths(100 * count_coverage(&row->count)));
	put_ratio(json, row->ratio.unit ? row->ratio.value : NAN, row->ratio.unit ?: "");
	if (is_called_perf())
		return;
	if (row->ratio.unit)
		json_put_string(json, "metric-status",
		                pmukit_status_name(row->ratio.is_scaled ? PMUKIT_SCALED
		                                                        : row->value.status));
	if (settings->measure.rerun)
		json_put_uint(json, "run", row->pass + 1);
	if (row->from_rusage)
		json_put_string(json, "source", "rusage");
}

static struct pmukit_error *put_metric(struct json_writer *json, const struct count_row *row)
{
	const struct pmukit_value *value = &row->value;
	AUTO_TEXT struct text name = { 0 };

	TRY(row_name_ratio(row, &name));
	if (row->cgroup)
		json_put_string(json, "cgroup", row->cgroup);
	if (value_exists(value))
		json_put_double(json, "pcnt-running", to_hundredths(100 * value->coverage));
	put_ratio(json, value->value, text_string(&name));
	if (is_called_perf())
		return NULL;
	json_put_string(json, "metric", value->name);
	json_put_string(json, "unit", value->unit);
	if (value->level)
		json_put_uint(json, "level", value->level);
	if (value->threshold)
		json_put_bool(json, "over-threshold", value->threshold == PMUKIT_THRESHOLD_OVER);
	return NULL;
}

void json_begin_row(struct json_writer *json, const struct results *results,
                    const struct count_row *row)
{
	json_begin_object(json, NULL);
	if (results->timestamp)
		json_put_double(json, "interval", (double)results->timestamp / 1e9);
	if (row->aggregation)
		json_put_string(json, aggregation_name(row->aggregation), row->unit_label);
	if (row_shows_cpu_count(row))
		json_put_uint(json, "aggregate-number", row->cpu_count);
}

struct pmukit_error *json_print_row(const struct printer *printer, const struct results *results,
                                    const struct count_row *row)
{
	struct json_writer json = { .out = printer->out, .one_line = true };
	bool is_explained = !is_called_perf() || printer->settings->job.simulates;

	json_begin_row(&json, results, row);
	if (row->metric)
		TRY(put_metric(&json, row));
	else
		put_count(&json, printer->settings, results, row);
	if (is_explained)
		json_put_string(&json, "status", pmukit_status_name(row->value.status));
	if (printer->settings->job.simulates)
		json_put_string(&json, "simulator", printer->measurement->backend->simulator);
	if (is_explained && row->value.reason)
		json_put_string(&json, "reason", row->value.reason);
	if (is_explained && row->value.note)
		json_put_string(&json, "note", row->value.note);
	json_end_object(&json);
	return NULL;
}
