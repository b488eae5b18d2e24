/* The two forms for programs, CSV and JSON. */
#include "metrics/print.h"

#include "output/escape.h"
#include "output/number.h"
#include <math.h>

/* A count or a metric. */
struct entry {
	const char *kind, *name, *unit, *status, *reason;
	double value, coverage, spread;
};

static struct entry count_entry(const struct saved_count *count)
{
	static const char *const reasons[] = {
		[SAVED_NOT_COUNTED] = "it was not counted, or not throughout",
		[SAVED_NOT_SUPPORTED] = "the file says <not supported>",
	};

	return (struct entry){ .kind = "count",
		               .name = count->event,
		               .unit = count->unit,
		               .status = saved_status_name(count),
		               .reason = reasons[count->status],
		               .value = count->value,
		               .coverage = count->status ? NAN : count->coverage,
		               .spread = count->spread };
}

static struct entry metric_entry(const struct metric_line *line, const char *name)
{
	bool has_value = line->result.status == METRIC_OK;

	return (struct entry){ .kind = "metric",
		               .name = name,
		               .unit = line->metric->unit,
		               .status = metric_line_status(line),
		               .reason = has_value ? NULL : line->result.reason,
		               .value = line->result.value,
		               .coverage = has_value ? line->coverage : NAN,
		               .spread = NAN };
}

/* Without the noise of having been divided by 100. */
static double to_percent(double share)
{
	return round(share * 1e8) / 1e6;
}

/* A count keeps all its digits. */
static bool is_whole(double value)
{
	return value >= 0 && value < 0x1p64 && value == floor(value);
}

static void print_text_field(const char *text, const char *separator)
{
	fputs_unlocked(separator, stdout);
	print_csv_text(stdout, text, separator);
}

static void print_number_field(double value, const char *separator)
{
	fputs_unlocked(separator, stdout);
	if (is_whole(value))
		print_whole(stdout, (uint64_t)value);
	else if (isfinite(value))
		print_real(stdout, value);
}

static void print_row(const struct view *view, struct entry entry, const char *separator)
{
	fputs_unlocked(view->is_total ? "total-" : "", stdout);
	fputs_unlocked(entry.kind, stdout);
	print_number_field((double)view->run_number, separator);
	print_number_field(view->part->time, separator);
	print_text_field(view->part->place, separator);
	print_text_field(view->part->cgroup, separator);
	print_text_field(entry.name, separator);
	print_number_field(entry.value, separator);
	print_text_field(entry.unit, separator);
	print_text_field(entry.status, separator);
	print_number_field(to_percent(entry.coverage), separator);
	print_number_field(to_percent(entry.spread), separator);
	print_text_field(entry.reason ?: "", separator);
	putchar('\n');
}

static struct pmukit_error *print_rows(void *context, const struct view *view,
                                       const struct evaluator_lines *lines)
{
	const char *separator = *(const char **)context;

	vector_for_each(count, &view->part->counts)
		print_row(view, count_entry(count), separator);
	vector_for_each(line, lines)
		print_row(view, metric_entry(&line->line, line->line.metric->label), separator);
	return NULL;
}

struct pmukit_error *metrics_print_csv(const struct print_job *job)
{
	static const char *const titles[] = { "run",      "time",   "cpu",   "cgroup",
		                              "name",     "value",  "unit",  "status",
		                              "coverage", "spread", "reason" };
	const char *separator = job->separator;

	fputs_unlocked("kind", stdout);
	array_for_each(title, titles)
		print_text_field(*title, separator);
	putchar('\n');
	return for_each_view(job, VIEW_BOTH, true, print_rows, (void *)&separator);
}

static void put_entry(struct json_writer *json, const char *name_key, const struct view *view,
                      struct entry entry)
{
	json_put_string(json, name_key, entry.name);
	if (is_whole(entry.value))
		json_put_uint(json, "value", (uint64_t)entry.value);
	else
		json_put_double(json, "value", entry.value);
	json_put_string(json, "unit", entry.unit);
	json_put_string(json, "status", entry.status);
	if (entry.reason)
		json_put_string(json, "reason", entry.reason);
	else
		json_put_double(json, "coverage", to_percent(entry.coverage));
	if (!isnan(entry.spread))
		json_put_double(json, "spread", to_percent(entry.spread));
	json_put_uint(json, "run", view->run_number);
	if (!isnan(view->part->time))
		json_put_double(json, "time", view->part->time);
	if (*view->part->place)
		json_put_string(json, view->run->split == SAVED_BY_THREAD ? "thread" : "cpu",
		                view->part->place);
	if (*view->part->cgroup)
		json_put_string(json, "cgroup", view->part->cgroup);
}

static struct pmukit_error *put_counts(void *json, const struct view *view,
                                       const struct evaluator_lines *lines)
{
	(void)lines;
	vector_for_each(count, &view->part->counts) {
		json_begin_object(json, NULL);
		put_entry(json, "event", view, count_entry(count));
		json_end_object(json);
	}
	return NULL;
}

static struct pmukit_error *put_metrics(void *json, const struct view *view,
                                        const struct evaluator_lines *lines)
{
	vector_for_each(line, lines) {
		enum metric_verdict verdict = line->line.result.verdict;

		json_begin_object(json, NULL);
		put_entry(json, "name", view, metric_entry(&line->line, line->source->name));
		if (*line->source->modifiers)
			json_put_string(json, "modifiers", line->source->modifiers);
		if (verdict != THRESHOLD_UNKNOWN)
			json_put_bool(json, "over_threshold", verdict == THRESHOLD_OVER);
		json_end_object(json);
	}
	return NULL;
}

static struct pmukit_error *put_views(struct json_writer *json, const struct print_job *job,
                                      enum view_set set)
{
	json_begin_array(json, "counts");
	TRY(for_each_view(job, set, false, put_counts, json));
	json_end_array(json);
	json_begin_array(json, "metrics");
	TRY(for_each_view(job, set, true, put_metrics, json));
	json_end_array(json);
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

struct pmukit_error *metrics_print_json(const struct print_job *job)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_put_string(&json, "model", platform_name(job->evaluator->plan.platform));
	json_begin_array(&json, "runs");
	vector_for_each(run, &job->file->runs)
		put_run(&json, run);
	json_end_array(&json);
	TRY(put_views(&json, job, VIEW_PARTS));
	json_begin_object(&json, "totals");
	TRY(put_views(&json, job, VIEW_TOTALS));
	json_end_object(&json);
	json_end_object(&json);
	return NULL;
}
