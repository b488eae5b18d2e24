/* The two forms for programs, CSV and JSON. */
#include "metrics/print.h"

#include "output/flush.h"
#include <math.h>

#define IN_CSV(key, ...) \
	{ \
		.name = (key), .left_out = BIT(FORMAT_JSON), __VA_ARGS__ \
	}
#define IN_JSON(key, ...) \
	{ \
		.name = (key), .left_out = BIT(FORMAT_CSV), .is_optional = true, __VA_ARGS__ \
	}

static const struct table_column columns[] = {
	IN_CSV("kind"),
	{ .name = "run", .kind = COLUMN_INTEGER },
	{ .name = "time", .kind = COLUMN_REAL, .is_optional = true },
	{ .name = "cpu", .is_optional = true },
	IN_JSON("thread"),
	{ .name = "cgroup", .is_optional = true },
	IN_CSV("name"),
	IN_JSON("event"),
	IN_JSON("name"),
	{ .name = "value", .kind = COLUMN_REAL },
	{ .name = "unit" },
	{ .name = "status" },
	{ .name = "coverage", .kind = COLUMN_PERCENT, .is_optional = true },
	{ .name = "spread", .kind = COLUMN_PERCENT, .is_optional = true },
	{ .name = "reason", .is_optional = true },
	IN_JSON("modifiers"),
	IN_JSON("over_threshold", .kind = COLUMN_FLAG),
};

struct data_writer {
	const struct output *output;
	struct json_writer json;
	bool has_counts, has_header;
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

/* Without the noise of having been divided by 100. */
static double to_percent(double share)
{
	return round(share * 1e8) / 1e6;
}

/* `metric` is NULL for a count. */
static void add_row(struct table *table, const struct saved_view *view, struct pmukit_value value,
                    const struct evaluator_metric *metric, double spread)
{
	static const char *const kinds[2][2] = { { "count", "metric" },
		                                 { "total-count", "total-metric" } };
	const struct data_writer *writer = table->context;
	bool is_thread =
		view->run->split == SAVED_BY_THREAD && writer->output->format == FORMAT_JSON;

	table_add_static(table, kinds[view->is_total][metric != NULL]);
	table_add_uint(table, view->run_number);
	table_add_real(table, view->part->time);
	table_add_static(table, is_thread ? NULL : unless_empty(view->part->place));
	table_add_static(table, is_thread ? unless_empty(view->part->place) : NULL);
	table_add_static(table, unless_empty(view->part->cgroup));
	table_add_static(table, value.name);
	table_add_static(table, metric ? NULL : value.name);
	table_add_static(table, metric ? metric->name : NULL);
	/* A count keeps all its digits. */
	if (value.value >= 0 && value.value < 0x1p64 && value.value == floor(value.value))
		table_add_uint(table, (uint64_t)value.value);
	else
		table_add_real(table, value.value);
	table_add_static(table, value.unit);
	table_add_static(table, pmukit_status_name(value.status));
	table_add_real(table, value.reason ? NAN : to_percent(value.coverage));
	table_add_real(table, to_percent(spread));
	table_add_static(table, value.reason);
	table_add_static(table, metric ? unless_empty(metric->modifiers) : NULL);
	if (value.threshold)
		table_add_uint(table, value.threshold == PMUKIT_THRESHOLD_OVER);
	else
		table_add_missing(table);
}

static struct pmukit_error *write_view(void *context, const struct saved_view *view)
{
	struct data_writer *writer = context;
	AUTO_TABLE struct table table = TABLE(columns);
	FILE *out = writer->output->stream;

	table.context = writer;
	table.no_header = writer->has_header;
	writer->has_header = true;
	if (writer->has_counts)
		vector_for_each(count, &view->part->counts)
			add_row(&table, view, saved_count_value(count), NULL, count->spread);
	vector_for_each(line, &view->metrics)
		add_row(&table, view, line->value, line->source, NAN);
	if (writer->output->format == FORMAT_CSV)
		TRY(table_write(&table, writer->output));
	for (size_t i = 0; writer->json.out && i < table.cells.count / table.column_count; i++) {
		json_begin_object(&writer->json, NULL);
		TRY(table_put_row(&table, i, &writer->json));
		json_end_object(&writer->json);
	}
	return table.failed  ? error_no_memory()
	       : ferror(out) ? output_flush(out, "the output")
	                     : NULL;
}

static struct pmukit_error *put_views(struct data_writer *writer, const struct metrics_job *job,
                                      enum view_set set)
{
	for (int metrics = 0; metrics <= 1; metrics++) {
		writer->has_counts = !metrics;
		json_begin_array(&writer->json, metrics ? "metrics" : "counts");
		TRY(saved_for_each_view(job->file, metrics ? job->evaluator : NULL, set, write_view,
		                        writer));
		json_end_array(&writer->json);
	}
	return NULL;
}

static void put_run(struct json_writer *json, const struct saved_run *run)
{
	json_begin_object(json, NULL);
	json_put_string(json, "title", run->title);
	json_put_string(json, "source", run->source);
	json_put_double(json, "repeats", run->repeats ? (double)run->repeats : NAN);
	json_put_double(json, "elapsed", run->elapsed);
	json_put_double(json, "user", run->user);
	json_put_double(json, "system", run->system);
	json_end_object(json);
}

struct pmukit_error *metrics_print_data(const struct metrics_job *job)
{
	struct data_writer writer = { job->output, .has_counts = true };
	struct json_writer *json = &writer.json;

	if (job->output->format == FORMAT_CSV)
		return saved_for_each_view(job->file, job->evaluator,
		                           job->totals_only ? VIEW_TOTALS : VIEW_BOTH, write_view,
		                           &writer);
	json->out = job->output->stream;
	json_begin_object(json, NULL);
	json_put_string(json, "model", platform_name(job->evaluator->plan.platform));
	json_begin_array(json, "runs");
	vector_for_each(run, &job->file->runs)
		put_run(json, run);
	json_end_array(json);
	TRY(put_views(&writer, job, job->totals_only ? VIEW_TOTALS : VIEW_PARTS));
	json_begin_object(json, "totals");
	TRY(put_views(&writer, job, VIEW_TOTALS));
	json_end_object(json);
	notices_put(job->notices, json);
	json_end_object(json);
	return NULL;
}
