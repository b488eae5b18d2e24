/* perf's -j format, with each value's status added. */
#include "stat/printer.h"

#include "output/json.h"
#include <math.h>

static double to_hundredths(double value)
{
	return round(value * 100) / 100;
}

static void put_count(struct json_writer *json, const struct printer *printer,
                      const struct results *results, const struct count_row *row)
{
	char value[VALUE_SIZE];

	row_format_value(row, 6, value);
	json_put_string(json, "counter-value", value);
	json_put_string(json, "unit", row->scale_unit);
	json_put_string(json, "event", row->name);
	if (printer->shows_cgroups)
		json_put_string(json, "cgroup", row->cgroup ? row->cgroup : "");
	if (printer->settings->repeats > 1 && !printer->settings->interval_ms)
		json_put_double(json, "variance",
		                to_hundredths(series_error_percent(&row->values)));
	json_put_uint(json, "event-runtime", row_running_time(row, results));
	json_put_double(json, "pcnt-running", to_hundredths(100 * count_coverage(&row->count)));
	json_put_double(json, "metric-value", row->derived_unit ? row->derived : NAN);
	json_put_string(json, "metric-unit", row->derived_unit ? row->derived_unit : "");
	json_put_string(json, "status", count_status_name(row->count.status));
	if (printer->settings->rerun)
		json_put_uint(json, "run", row->pass + 1);
	if (row->reason)
		json_put_string(json, "reason", row->reason);
	if (row->from_rusage)
		json_put_string(json, "source", "rusage");
}

static struct pmukit_error *put_metric(struct json_writer *json, const struct count_row *row)
{
	if (row->cgroup)
		json_put_string(json, "cgroup", row->cgroup);
	if (row->metric->result.status == METRIC_OK)
		json_put_double(json, "pcnt-running", to_hundredths(100 * row->metric->coverage));
	return metric_line_put_json(json, row->metric);
}

struct pmukit_error *json_print_row(const struct printer *printer, const struct results *results,
                                    const struct count_row *row)
{
	struct json_writer json = { .out = printer->out, .one_line = true };

	json_begin_object(&json, NULL);
	if (printer->settings->interval_ms)
		json_put_double(&json, "interval", (double)results->timestamp / 1e9);
	if (row->aggregation)
		json_put_string(&json, aggregation_name(row->aggregation), row->unit_label);
	if (row_shows_cpu_count(row))
		json_put_uint(&json, "aggregate-number", row->cpu_count);
	if (row->metric)
		TRY(put_metric(&json, row));
	else
		put_count(&json, printer, results, row);
	if (row->note)
		json_put_string(&json, "note", row->note);
	json_end_object(&json);
	return NULL;
}
