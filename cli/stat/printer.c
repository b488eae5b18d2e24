#include "stat/printer.h"

#include "command.h"
#include "output/escape.h"
#include "output/flush.h"
#include "output/page.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *missing_value_words(const struct pmukit_value *value, bool is_metric)
{
	return is_metric                             ? "<no value>"
	       : value->status == PMUKIT_UNAVAILABLE ? "<not supported>"
	                                             : "<not counted>";
}

void row_format_value(const struct count_row *row, int decimals, char text[VALUE_SIZE])
{
	const struct pmukit_value *value = &row->value;

	if (decimals < 0)
		decimals = floor(value->scale) == value->scale ? 0 : 2;
	if (!value_exists(value))
		snprintf(text, VALUE_SIZE, "%s", missing_value_words(value, false));
	/* A double would lose the low bits. The total of several runs is not their mean, though. */
	else if (value->value == (double)value->count)
		snprintf(text, VALUE_SIZE, "%" PRIu64 "%s%.*d", value->count, decimals ? "." : "",
		         decimals, 0);
	else
		snprintf(text, VALUE_SIZE, "%.*f", decimals, value->value);
}

bool row_shows_cpu_count(const struct count_row *row)
{
	return row->aggregation >= AGGREGATE_CORE && row->aggregation <= AGGREGATE_NODE;
}

const char *aggregation_name(enum aggregation aggregation)
{
	static const char *const names[] = { "",    "cpu",    "core", "cluster", "cache",
		                             "die", "socket", "node", "thread" };

	return names[aggregation];
}

struct pmukit_error *printer_open(struct printer *printer)
{
	const struct stat_settings *settings = printer->settings;

	printer->start_time = time(NULL);
	if (settings->groups_digits && settings->format == FORMAT_TABLE)
		printer->numbers = newlocale(LC_NUMERIC_MASK, "", NULL);
	printer->output.format = settings->format;
	printer->output.separator = settings->output.separator;
	TRY(settings->output.path
	            ? output_open(&printer->output, settings->output.path,
	                          settings->append ? OUTPUT_APPEND : OUTPUT_LIVE)
	            : output_share(&printer->output,
	                           settings->log_fd >= 0 ? settings->log_fd : STDERR_FILENO));
	printer->out = printer->output.stream;
	return NULL;
}

/* A page's data is a heading, and then the rows of -j. */
static struct pmukit_error *start_page(struct printer *printer)
{
	const struct stat_settings *settings = printer->settings;
	const struct target_options *target = &settings->measure.target;
	const char *list = target->pids ?: target->tids ?: target->cpus;
	AUTO_TEXT struct text subject = { 0 };
	AUTO_TEXT struct text command = { 0 };

	if (list)
		text_printf(&subject, "%s %s",
		            target->pids   ? "process"
		            : target->tids ? "thread"
		                           : "CPU",
		            list);
	else
		text_add(&subject,
		         target->all_cpus ? "all CPUs" : basename(settings->job.command[0]));
	for (char *const *word = settings->job.command; word && *word; word++) {
		text_separate(&command, " ");
		text_add(&command, word == settings->job.command ? basename(*word) : *word);
	}
	TRY(text_check(&subject) ?: text_check(&command));
	TRY(page_open(printer->output.stream, &web_stat_script, &printer->out));

	struct json_writer json = { .out = printer->out, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "subject", text_string(&subject));
	json_put_string(&json, "command", command.data);
	json_put_int(&json, "interval_ms", settings->job.interval_ms);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *printer_begin(struct printer *printer)
{
	const struct stat_settings *settings = printer->settings;
	char date[32];

	if (printer->has_begun)
		return NULL;
	printer->has_begun = true;
	if (settings->format == FORMAT_HTML)
		return start_page(printer);
	if (settings->output.path && settings->format != FORMAT_JSON)
		fprintf(printer->out, "# started on %s\n", ctime_r(&printer->start_time, date));
	if (settings->job.simulates && settings->format != FORMAT_JSON)
		fprintf(printer->out, "# simulated by %s\n",
		        printer->measurement->backend->simulator);
	return NULL;
}

struct pmukit_error *printer_flush(const struct printer *printer)
{
	const char *name = printer->settings->output.path ?: "the counts";

	return output_flush(printer->out, name) ?: output_flush(printer->output.stream, name);
}

static void end_page(struct printer *printer)
{
	if (printer->out != printer->output.stream)
		page_close(&printer->out);
	printer->out = NULL;
}

struct pmukit_error *printer_close(struct printer *printer)
{
	end_page(printer);
	return output_close(&printer->output);
}

void printer_free(struct printer *printer)
{
	end_page(printer);
	output_free(&printer->output);
	if (printer->numbers)
		freelocale(printer->numbers);
	intern_table_free(&printer->columns);
	intern_table_free(&printer->remarks);
	notices_free(&printer->notices);
}

static struct pmukit_error *print_new_notices(struct printer *printer,
                                              const struct results *results, FILE *out,
                                              const char *prefix, const char *ending)
{
	size_t known = printer->notices.count;

	TRY(results_add_notices(results, &printer->remarks, &printer->notices));
	for (size_t i = known; i < printer->notices.count; i++) {
		fputs(prefix, out);
		print_visible(out, printer->notices.items[i].line);
		fputs(i + 1 < printer->notices.count ? "\n" : ending, out);
	}
	return NULL;
}

static struct pmukit_error *print_text(struct printer *printer, const struct results *results)
{
	bool metric_only = printer->settings->metric_only;

	if (!metric_only || !results->timestamp)
		text_print_heading(printer, results);
	if (metric_only)
		TRY(metric_only_print(printer, results));
	else
		vector_for_each(row, &results->rows)
			text_print_row(printer, results, row);
	if (results->timestamp)
		return print_new_notices(printer, results, printer->out, "# ", "\n");
	if (printer->settings->job.simulates)
		fputs("\n The counts are simulated: they leave out the kernel, waiting, and "
		      "contention between threads.\n\n",
		      printer->out);
	else
		text_print_times(printer, results);
	return print_new_notices(printer, results, printer->out, " ", "\n\n");
}

static struct pmukit_error *print_csv(struct printer *printer, const struct results *results)
{
	const struct stat_settings *settings = printer->settings;
	bool on_stderr = !settings->output.path &&
	                 (settings->log_fd < 0 || settings->log_fd == STDERR_FILENO);

	if (settings->metric_only)
		TRY(metric_only_print(printer, results));
	else
		vector_for_each(row, &results->rows)
			TRY(csv_print_row(printer, results, row));
	/* CSV has no field for a reason, and a stray line would break the rows' readers. */
	if (on_stderr && !settings->verbosity)
		return NULL;
	return print_new_notices(printer, results, stderr, "pmukit: ", "\n");
}

static int compare_by_event(const void *first, const void *second)
{
	const struct count_row *a = first, *b = second;

	/* Metrics follow, a unit at a time, so that each tree stays whole. */
	if (!a->metric != !b->metric)
		return a->metric ? 1 : -1;
	if (a->metric && a->unit_index != b->unit_index)
		return COMPARE(a->unit_index, b->unit_index);
	return COMPARE(a->event_index, b->event_index) ?: COMPARE(a->unit_index, b->unit_index);
}

static int compare_by_unit(const void *first, const void *second)
{
	const struct count_row *a = first, *b = second;

	return COMPARE(a->unit_index, b->unit_index) ?: compare_by_event(a, b);
}

struct pmukit_error *printer_print(void *context, struct results *results)
{
	struct printer *printer = context;
	const struct stat_settings *settings = printer->settings;
	enum aggregation aggregation = settings->measure.aggregation;

	if (settings->quiet)
		return NULL;
	TRY(printer_begin(printer));
	TRY(results_finish(results, printer->measurement));
	if (settings->metric_only)
		vector_sort(&results->rows, compare_by_unit);
	else if (aggregation == AGGREGATE_CPU || aggregation == AGGREGATE_THREAD)
		vector_sort(&results->rows, compare_by_event);
	if (settings->format == FORMAT_TABLE)
		TRY(print_text(printer, results));
	else if (settings->format == FORMAT_CSV)
		TRY(print_csv(printer, results));
	else if (settings->metric_only)
		TRY(metric_only_print(printer, results));
	else
		vector_for_each(row, &results->rows)
			TRY(json_print_row(printer, results, row));
	printer->print_count++;
	return printer_flush(printer);
}
