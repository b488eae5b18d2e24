/* The format for people, in perf's columns. */
#include "stat/printer.h"

#include "base/scan.h"
#include "output/escape.h"
#include <math.h>
#include <string.h>

#define UNIT_WIDTH 4
#define NAME_WIDTH 32
#define CGROUP_WIDTH 16
#define DERIVED_WIDTH 35
#define LONGEST_BAR "####################"
#define INTERVALS_PER_HEADING 25

static const int label_widths[AGGREGATION_COUNT] = {
	[AGGREGATE_CPU] = 8,      [AGGREGATE_CORE] = 16,   [AGGREGATE_DIE] = 10,
	[AGGREGATE_CLUSTER] = 16, [AGGREGATE_CACHE] = 16,  [AGGREGATE_SOCKET] = 6,
	[AGGREGATE_NODE] = 6,     [AGGREGATE_THREAD] = 24,
};

/* Padding is owed until something follows it, so that no line ends in spaces. */
struct line {
	FILE *out;
	int owed;
};

static FILE *continue_line(struct line *line)
{
	fprintf(line->out, "%*s", line->owed, "");
	line->owed = 0;
	return line->out;
}

static void print_column(struct line *line, const char *string, int width)
{
	int used = (int)print_visible(continue_line(line), string);

	line->owed = MAX(width - used, 0) + 1;
}

void text_print_value(FILE *out, const struct pmukit_value *value, bool is_metric)
{
	int indent = value->level ? 2 * ((int)value->level - 1) : 0;
	struct line line = { out, 0 };
	double number = value->value;

	if (!value_exists(value))
		fprintf(out, "%18s ", missing_value_words(value, is_metric));
	else if (!is_metric)
		fprintf(out, number == floor(number) ? "%18.0f " : "%18.12g ", number);
	else if (number != 0 && fabs(number) < 0.1 && strcmp(value->unit, "%") != 0)
		fprintf(out, "%18.3g ", number);
	else
		fprintf(out, "%18.2f ", number);
	print_column(&line, value->unit, UNIT_WIDTH);
	line.owed += indent;
	print_column(&line, value->name, NAME_WIDTH - indent);
	if (value->threshold == PMUKIT_THRESHOLD_OVER) {
		fputs("<== over threshold", continue_line(&line));
		line.owed = 1;
	}
	if (value->status == PMUKIT_SIMULATED)
		fputs("(simulated)", continue_line(&line));
	if (value->status == PMUKIT_SCALED)
		fprintf(continue_line(&line), "(scaled, coverage %.2f%%)", 100 * value->coverage);
}

static void print_subject(FILE *out, const struct stat_settings *settings)
{
	const struct target_options *target = &settings->measure.target;
	const char *list = target->pids ? target->pids : target->tids ? target->tids : target->cpus;

	if (list) {
		fputs(target->pids   ? "process id '"
		      : target->tids ? "thread id '"
		                     : "'CPU(s) ",
		      out);
		print_visible(out, list);
	} else if (target->all_cpus) {
		fputs("'system wide", out);
	} else {
		for (char **word = settings->job.command; *word; word++) {
			putc(word == settings->job.command ? '\'' : ' ', out);
			print_visible(out, *word);
		}
	}
	putc('\'', out);
}

void text_print_heading(const struct printer *printer, const struct results *results)
{
	enum aggregation aggregation = printer->settings->measure.aggregation;
	FILE *out = printer->out;

	if (!results->timestamp) {
		fputs("\n Performance counter stats for ", out);
		print_subject(out, printer->settings);
		if (results->elapsed.count > 1)
			fprintf(out, " (%zu runs)", results->elapsed.count);
		fputs(":\n\n", out);
	} else if (printer->print_count % INTERVALS_PER_HEADING == 0) {
		fputs("#           time ", out);
		if (aggregation)
			fprintf(out, "%-*s ", label_widths[aggregation],
			        aggregation_name(aggregation));
		if (results->rows.count && row_shows_cpu_count(results->rows.items))
			fputs("cpus ", out);
		fputs("            counts unit events\n", out);
	}
}

static void print_derived(struct line *line, const struct count_row *row)
{
	const char *unit = row->ratio.unit;
	int used = 0;

	if (unit && skip_prefix(unit, "of all"))
		used = fprintf(continue_line(line), "# %7.2f%% %s", row->ratio.value, unit);
	else if (unit && !strcmp(unit, "insn per cycle"))
		used = fprintf(continue_line(line), "# %7.2f  %s", row->ratio.value, unit);
	else if (unit)
		used = fprintf(continue_line(line), "# %8.3f %s", row->ratio.value, unit);
	line->owed += MAX(DERIVED_WIDTH - used, 0);
}

/* With the locale's separators. A long double holds every count. */
static void group_digits(locale_t numbers, char value[VALUE_SIZE])
{
	const char *point = strchr(value, '.');
	int decimals = point ? (int)strlen(point + 1) : 0;
	long double number = strtold(value, NULL);
	locale_t usual = uselocale(numbers);

	snprintf(value, VALUE_SIZE, "%'.*Lf", decimals, number);
	uselocale(usual);
}

void text_print_row(const struct printer *printer, const struct results *results,
                    const struct count_row *row)
{
	struct line line = { printer->out, 0 };
	char value[VALUE_SIZE];

	if (row->metric && row > results->rows.items && !row[-1].metric && !results->timestamp &&
	    !row->aggregation)
		putc('\n', line.out);
	if (results->timestamp)
		fprintf(line.out, "%16.9f ", (double)results->timestamp / 1e9);
	if (row->aggregation == AGGREGATE_CPU)
		fprintf(line.out, "CPU%-5s ", row->unit_label);
	else if (row->aggregation)
		print_column(&line, row->unit_label, label_widths[row->aggregation]);
	if (row_shows_cpu_count(row))
		fprintf(continue_line(&line), "%4zu ", row->cpu_count);
	if (row->metric) {
		text_print_value(continue_line(&line), &row->value, true);
		putc('\n', line.out);
		return;
	}
	row_format_value(row, -1, value);
	if (printer->numbers && value_exists(&row->value))
		group_digits(printer->numbers, value);
	fprintf(continue_line(&line), "%18s ", value);
	print_column(&line, row->value.unit, UNIT_WIDTH);
	print_column(&line, row->value.name, NAME_WIDTH);
	if (printer->settings->cgroups.count)
		print_column(&line, row->cgroup ? row->cgroup : "", CGROUP_WIDTH);
	print_derived(&line, row);
	if (row->values.count > 1 && count_has_value(&row->count))
		fprintf(continue_line(&line), "  ( +-%6.2f%% )",
		        series_error_percent(&row->values));
	if (row->count.running < row->count.enabled)
		fprintf(continue_line(&line), "  (%.2f%%)", 100 * count_coverage(&row->count));
	if (results->pass_count > 1)
		fprintf(continue_line(&line), "  (run %zu)", row->pass + 1);
	if (row->from_rusage)
		fputs("  (rusage)", continue_line(&line));
	putc('\n', line.out);
}

static void print_runs(const struct printer *printer, double mean)
{
	double longest = 1;

	vector_for_each(time, &printer->job->run_times)
		longest = MAX(longest, *time);
	fputs("\n       # Table of individual measurements:\n", printer->out);
	vector_for_each(time, &printer->job->run_times)
		fprintf(printer->out, "%18.9f (%+.9f) %.*s\n", *time / 1e9, (*time - mean) / 1e9,
		        (int)ceil(*time / longest * (double)strlen(LONGEST_BAR)), LONGEST_BAR);
	fputs("\n       # Final result:", printer->out);
}

void text_print_times(const struct printer *printer, const struct results *results)
{
	const struct series *elapsed = &results->elapsed;
	FILE *out = printer->out;

	if (printer->settings->lists_runs)
		print_runs(printer, elapsed->mean);
	fprintf(out, "%s%18.9f", results->rows.count || printer->settings->lists_runs ? "\n" : "",
	        elapsed->mean / 1e9);
	if (elapsed->count > 1)
		fprintf(out, " +- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n",
		        series_error(elapsed) / 1e9, series_error_percent(elapsed));
	else
		fputs(" seconds time elapsed\n\n", out);
	if (results->has_usage && !printer->settings->measure.target.all_cpus &&
	    !printer->settings->measure.target.cpus)
		fprintf(out, "%18.9f seconds user\n%18.9f seconds sys\n%18.0f KiB peak memory\n\n",
		        results->user_time.mean / 1e9, results->system_time.mean / 1e9,
		        results->peak_kibibytes.mean);
}
