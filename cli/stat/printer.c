#include "stat/printer.h"

#include "command.h"
#include "output/escape.h"
#include "output/flush.h"
#include "stat/output_file.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

/* A remark names this many events, and counts the rest. */
#define MAX_NAMES_IN_REMARK 8

void row_format_value(const struct count_row *row, int decimals, char value[VALUE_SIZE])
{
	if (decimals < 0)
		decimals = floor(row->scale) == row->scale ? 0 : 2;
	if (!count_has_value(&row->count))
		snprintf(value, VALUE_SIZE, "<not %s>",
		         row->count.status == COUNT_UNAVAILABLE ? "supported" : "counted");
	/* A double would lose the low bits. The total of several runs is not their mean, though. */
	else if (row->scale == 1 && row->values.mean == (double)count_total(&row->count))
		snprintf(value, VALUE_SIZE, "%" PRIu64 "%s%.*d", count_total(&row->count),
		         decimals ? "." : "", decimals, 0);
	else
		snprintf(value, VALUE_SIZE, "%.*f", decimals, row->values.mean * row->scale);
}

uint64_t row_running_time(const struct count_row *row, const struct results *results)
{
	return row->count.running / results->elapsed.count;
}

bool row_shows_cpu_count(const struct count_row *row)
{
	return row->aggregation >= AGGREGATE_CORE && row->aggregation <= AGGREGATE_NODE;
}

const char *aggregation_name(enum aggregation aggregation)
{
	static const char *const names[] = { "", "cpu", "core", "die", "socket", "node", "thread" };

	return names[aggregation];
}

struct pmukit_error *printer_open(struct printer *printer, const struct stat_settings *settings)
{
	printer->settings = settings;
	printer->shows_cgroups = settings->cgroups.count;
	printer->start_time = time(NULL);
	if (settings->output_path)
		return output_file_open(settings->output_path, settings->append, &printer->out);
	return output_file_share(settings->log_fd >= 0 ? settings->log_fd : STDERR_FILENO,
	                         &printer->out);
}

struct pmukit_error *printer_begin(struct printer *printer)
{
	const struct stat_settings *settings = printer->settings;
	char date[32];

	if (printer->has_begun)
		return NULL;
	printer->has_begun = true;
	if (settings->html)
		return html_start(printer);
	if (settings->output_path && !settings->json)
		fprintf(printer->out, "# started on %s\n", ctime_r(&printer->start_time, date));
	return NULL;
}

static const char *output_name(const struct printer *printer)
{
	return printer->settings->output_path ?: "the counts";
}

struct pmukit_error *printer_flush(const struct printer *printer)
{
	return output_flush(printer->out, output_name(printer));
}

struct pmukit_error *printer_close(struct printer *printer)
{
	/* A page gets its end here, and a network file system may only now report a failure. */
	if (fclose(TAKE(printer->out)) != 0)
		return error_system(errno, "cannot write %s", output_name(printer));
	return NULL;
}

void printer_free(struct printer *printer)
{
	if (printer->out)
		fclose(printer->out);
	intern_table_free(&printer->remarks_made);
}

static const char *row_remark(const struct count_row *row, const struct stat_settings *settings)
{
	/* An idle thread or interval is no news. */
	if (!row->metric && row->count.status == COUNT_NEVER_RAN && !row->count.enabled &&
	    (settings->interval_ms || settings->aggregation))
		return NULL;
	return row->reason ? row->reason : row->note;
}

static struct pmukit_error *name_events_with(const struct printer *printer,
                                             const struct results *results, const char *remark,
                                             struct text *names)
{
	AUTO(intern_table_free) struct intern_table seen = { 0 };
	uint32_t id;

	vector_for_each(row, &results->rows) {
		const char *own = row_remark(row, printer->settings);
		size_t known = seen.keys.count;

		if (!own || strcmp(own, remark) != 0)
			continue;
		TRY(intern_add(&seen, row->name, strlen(row->name), &id));
		if (id == known && known < MAX_NAMES_IN_REMARK) {
			text_separate(names, ", ");
			text_add(names, row->name);
		}
	}
	if (seen.keys.count > MAX_NAMES_IN_REMARK)
		text_printf(names, " and %zu more", seen.keys.count - MAX_NAMES_IN_REMARK);
	return NULL;
}

static struct pmukit_error *is_new_remark(struct printer *printer, const char *remark, bool *is_new)
{
	size_t known = printer->remarks_made.keys.count;
	uint32_t id;

	TRY(intern_add(&printer->remarks_made, remark, strlen(remark), &id));
	*is_new = id == known;
	return NULL;
}

static struct pmukit_error *remark_on_passes(struct printer *printer, const struct results *results,
                                             FILE *out, const char *prefix)
{
	bool is_new = false;

	if (results->pass_count > 1)
		TRY(is_new_remark(printer, "--rerun", &is_new));
	if (is_new)
		fprintf(out,
		        "%sthe counts come from %zu different runs of the command, and the times "
		        "from the first\n",
		        prefix, results->pass_count);
	return NULL;
}

/* One line for each distinct reason or note, naming the events that share it. */
static struct pmukit_error *print_remarks(struct printer *printer, const struct results *results,
                                          FILE *out, const char *prefix)
{
	TRY(remark_on_passes(printer, results, out, prefix));
	vector_for_each(row, &results->rows) {
		const char *remark = row_remark(row, printer->settings);
		AUTO_TEXT struct text line = { 0 };
		bool is_new = false;

		if (remark)
			TRY(is_new_remark(printer, remark, &is_new));
		if (!is_new)
			continue;
		TRY(name_events_with(printer, results, remark, &line));
		text_printf(&line, ": %s", remark);
		TRY(text_check(&line));
		fputs(prefix, out);
		print_visible(out, line.data);
		putc('\n', out);
	}
	return NULL;
}

static struct pmukit_error *print_text(struct printer *printer, const struct results *results)
{
	size_t remarks = printer->remarks_made.keys.count;

	text_print_heading(printer, results);
	vector_for_each(row, &results->rows)
		text_print_row(printer, results, row);
	if (printer->settings->interval_ms)
		return print_remarks(printer, results, printer->out, "# ");
	text_print_times(printer, results);
	TRY(print_remarks(printer, results, printer->out, " "));
	if (printer->remarks_made.keys.count > remarks)
		putc('\n', printer->out);
	return NULL;
}

static struct pmukit_error *print_csv(struct printer *printer, const struct results *results)
{
	const struct stat_settings *settings = printer->settings;
	bool on_stderr = !settings->output_path &&
	                 (settings->log_fd < 0 || settings->log_fd == STDERR_FILENO);

	vector_for_each(row, &results->rows)
		TRY(csv_print_row(printer, results, row));
	/* CSV has no field for a reason, and a stray line among the rows would break its readers.
	 */
	if (on_stderr && !settings->verbosity)
		return NULL;
	return print_remarks(printer, results, stderr, "pmukit: ");
}

static int compare_by_event(const void *first, const void *second)
{
	const struct count_row *a = first, *b = second;

	/* Metrics follow, a unit at a time, so that each tree stays whole. */
	if (!a->metric != !b->metric)
		return a->metric ? 1 : -1;
	if (a->metric && a->unit_index != b->unit_index)
		return COMPARE(a->unit_index, b->unit_index);
	return a->event_index != b->event_index ? COMPARE(a->event_index, b->event_index)
	                                        : COMPARE(a->unit_index, b->unit_index);
}

struct pmukit_error *printer_print(struct printer *printer, const struct selection *selection,
                                   struct results *results)
{
	const struct stat_settings *settings = printer->settings;

	TRY(printer_begin(printer));
	results_derive(results);
	TRY(results_evaluate(results, selection, settings));
	if (settings->aggregation == AGGREGATE_CPU || settings->aggregation == AGGREGATE_THREAD)
		vector_sort(&results->rows, compare_by_event);
	if (settings->json || settings->html) {
		vector_for_each(row, &results->rows)
			TRY(json_print_row(printer, results, row));
	} else {
		TRY(settings->separator ? print_csv(printer, results)
		                        : print_text(printer, results));
	}
	printer->print_count++;
	return printer_flush(printer);
}

void print_counter_details(const struct counter_set *set)
{
	vector_for_each(counter, &set->counters) {
		const struct perf_event_attr *attr = &counter->attr;

		vector_for_each(slot, &counter->slots)
			if (slot->fd >= 0)
				print_notice("%s: type %u, config %#" PRIx64 ", config1 %#" PRIx64
				             ", pid %d, cpu %d%s: value %" PRIu64
				             ", enabled %" PRIu64 ", running %" PRIu64,
				             counter->event->name, attr->type,
				             (uint64_t)attr->config, (uint64_t)attr->config1,
				             slot->place.is_cgroup ? -1 : slot->place.pid,
				             slot->place.cpu,
				             counter->follows ? ", in a group" : "",
				             slot->latest.value, slot->latest.enabled,
				             slot->latest.running);
	}
}
