#include "stat/settings.h"

#include "as_perf.h"
#include "base/installed.h"
#include "base/scan.h"
#include "default_input.h"
#include "event_options.h"
#include "options.h"
#include "output_path.h"
#include <limits.h>
#include <string.h>

static struct pmukit_error *choose_aggregation(struct measure_options *measure, const bool *chosen)
{
	for (int mode = AGGREGATE_CPU; mode < AGGREGATION_COUNT; mode++) {
		if (chosen[mode] && measure->aggregation)
			return error_new(PMUKIT_INVALID,
			                 "give only one of -A and the --per options");
		if (chosen[mode])
			measure->aggregation = mode;
	}
	return NULL;
}

static struct pmukit_error *choose_format(struct stat_settings *settings)
{
	struct output_options *output = &settings->output;

	if (output->separator && output->json)
		return error_new(PMUKIT_INVALID, "choose -x or -j, not both");
	if (output->json && output->format && !name_equal(output->format, "json"))
		return error_new(PMUKIT_INVALID, "-j and --format %s disagree", output->format);
	TRY(format_choose(output, TABLE_FORMATS | BIT(FORMAT_HTML), &settings->format));
	/* As in perf, counts.csv gets text unless -x is given. */
	if (!output->format && !output->json &&
	    (settings->format != FORMAT_HTML || !settings->job.interval_ms))
		settings->format = output->separator ? FORMAT_CSV : FORMAT_TABLE;
	if (output->separator && settings->format != FORMAT_CSV)
		return error_new(PMUKIT_INVALID, "-x and --format %s disagree", output->format);
	if (settings->format == FORMAT_CSV && !output->separator)
		output->separator = ",";
	if (output->separator && !strcmp(output->separator, "\\t"))
		output->separator = "\t";
	return NULL;
}

static struct pmukit_error *place_cgroups(struct stat_settings *settings, char **argv)
{
	struct measure_options *measure = &settings->measure;

	vector_for_each(names, &settings->cgroups)
		TRY(vector_push(
			&measure->cgroups,
			(struct cgroup_option){
				*names, count_lists_before(&measure->events, *names, argv) }));
	return NULL;
}

static struct pmukit_error *parse_cache_level(const char *word, int *level)
{
	if (!word || !*word ||
	    (ascii_lower(*word) == 'l' && parse_int(word + 1, level) && *level > 0))
		return NULL;
	return error_new(PMUKIT_INVALID, "--per-cache takes a level such as L2, not '%s'", word);
}

/* Options that say how to split and print counts, whether they are new or from a file. */
struct layout_options {
	bool per[AGGREGATION_COUNT];
	const char *cache;
};

// clang-format off
#define OPTIONS_LAYOUT(layout, settings) \
	OPTION_FLAG('A', "no-aggr", &(layout)->per[AGGREGATE_CPU], "a row for each CPU"), \
	OPTION_FLAG(0, "per-core", &(layout)->per[AGGREGATE_CORE], "a row for each core"), \
	OPTION_FLAG(0, "per-cluster", &(layout)->per[AGGREGATE_CLUSTER], "a row for each cluster of cores"), \
	OPTION_OPTIONAL_STRING(0, "per-cache", "LEVEL", &(layout)->cache, "", "a row for each last-level cache, or each L2"), \
	OPTION_FLAG(0, "per-die", &(layout)->per[AGGREGATE_DIE], "a row for each die"), \
	OPTION_FLAG(0, "per-socket", &(layout)->per[AGGREGATE_SOCKET], "a row for each socket"), \
	OPTION_FLAG(0, "per-node", &(layout)->per[AGGREGATE_NODE], "a row for each NUMA node"), \
	OPTION_FLAG(0, "per-thread", &(layout)->per[AGGREGATE_THREAD], "a row for each thread of -p or -t"), \
	OPTION_FLAG(0, "metric-only", &(settings)->metric_only, "only the metrics, as columns"), \
	OPTION_FLAG('B', "big-num", &(settings)->groups_digits, NULL), \
	OPTION_NEGATION(0, "no-big-num", &(settings)->groups_digits, NULL), \
	OPTION_STRING('x', "field-separator", "SEP", &(settings)->output.separator, "print CSV with this separator"), \
	OPTION_FLAG('j', "json-output", &(settings)->output.json, "print a JSON object on each line"), \
	OPTION_FLAG(0, "append", &(settings)->append, "add to the end of FILE"), \
	OPTION_NUMBER(0, "log-fd", "N", &(settings)->log_fd, 0, INT_MAX, "print to this descriptor, not to stderr")
// clang-format on

static struct pmukit_error *choose_layout(struct stat_settings *settings,
                                          struct layout_options *layout)
{
	struct output_options *output = &settings->output;

	layout->per[AGGREGATE_CACHE] = layout->cache;
	TRY(parse_cache_level(layout->cache, &settings->measure.cache_level));
	TRY(choose_aggregation(&settings->measure, layout->per));
	if (output->path) {
		TRY(output_path_expand(output->path, &settings->expanded_path));
		output->path = text_string(&settings->expanded_path);
	}
	if (settings->action == STAT_RECORD)
		settings->data_path = TAKE(output->path) ?: default_recording_output();
	if (output->path && !strcmp(output->path, "-"))
		output->path = NULL;
	TRY(choose_format(settings));
	if (output->separator && !*output->separator)
		return error_new(PMUKIT_INVALID, "-x needs a separator, as in -x,");
	if (output->path && settings->log_fd >= 0)
		return error_new(PMUKIT_INVALID, "choose --output or --log-fd, not both");
	return NULL;
}

/* Under the name pmukit, a program of the same name is still a command to run. */
static enum stat_action find_action(const struct operands *operands)
{
	const char *word =
		operands->count && strcmp(operands->words[-1], "--") ? *operands->words : "";
	size_t length = is_called_perf() ? MAX(strlen(word), strlen("rec")) : sizeof("record");
	enum stat_action action = !strncmp(word, "record", length)   ? STAT_RECORD
	                          : !strncmp(word, "report", length) ? STAT_REPORT
	                                                             : STAT_COUNT;
	AUTO_FREE char *program = action && !is_called_perf() ? find_program(word) : NULL;

	return program ? STAT_COUNT : action;
}

static const char *find_conflict(const struct stat_settings *settings)
{
	const struct measure_options *measure = &settings->measure;
	const struct count_job_options *job = &settings->job;
	const struct output_options *output = &settings->output;
	bool is_page = settings->format == FORMAT_HTML;
	bool tasks = measure->target.pids || measure->target.tids;
	bool cpus = measure->target.all_cpus || measure->target.cpus;

	if (measure->aggregation == AGGREGATE_THREAD && !tasks)
		return "--per-thread needs running tasks: add -p or -t";
	if (measure->aggregation && measure->aggregation != AGGREGATE_THREAD && !cpus)
		return "-A and every --per option but --per-thread need CPUs: add -a or -C";
	if (settings->lists_runs && (settings->repeats < 2 || settings->format != FORMAT_TABLE ||
	                             job->interval_ms || job->simulates))
		return "--table lists the times of several runs as text: add -r, and drop -x, -j, "
		       "-I and --simulate";
	if (is_page && (settings->metric_only || job->sums_intervals))
		return "--format html cannot take --metric-only or --summary";
	if (settings->repeats != 1 && !job->command)
		return "--repeat needs a command to run";
	if (measure->rerun && !job->command)
		return "--rerun needs a command to run";
	if (measure->rerun && job->interval_ms)
		return "the intervals of different runs do not line up: choose --rerun or -I";
	if (job->interval_count && !job->interval_ms)
		return "--interval-count needs -I";
	if (settings->action == STAT_RECORD &&
	    (settings->repeats != 1 || measure->rerun || settings->cgroups.count ||
	     job->simulates || measure->no_default_events || settings->append))
		return "a file of stat record has no place for -r, --rerun, -G, --simulate, --null "
		       "or "
		       "--append; save the counts with stat -j -o FILE";
	if (is_page && !job->interval_ms)
		return "--format html draws counts over time: add -I, as in -I 100";
	if (is_page && !output->path && settings->log_fd < 0)
		return "--format html needs a file: add -o";
	if (is_page && (settings->append || settings->repeats != 1))
		return "a page is of one run: --format html cannot take --append or --repeat";
	if (measure->all_user && measure->all_kernel)
		return "choose --all-user or --all-kernel, not both";
	if (measure->no_default_events &&
	    (measure->events.count || measure->detail || measure_has_metrics(measure)))
		return "--null counts no events: drop it, or -e, -d, -M and --topdown";
	if (measure_has_metrics(measure) && settings->cgroups.count &&
	    (settings->cgroups.count > 1 || strchr(settings->cgroups.items[0], ',')))
		return "a metric is of one cgroup: give -G one name";
	if (job->simulates &&
	    (tasks || cpus || !measure->inherit || job->interval_ms || job->delay_ms ||
	     settings->control || measure->topdown_level || measure->no_default_events))
		return "--simulate counts a whole run of a command: give one, and drop -a, -C, -p, "
		       "-t, -i, -I, -D, -n, --control and --topdown";
	if (job->delay_ms == START_DISABLED && !settings->control)
		return "with --delay -1 nothing would start the counters: add --control";
	return NULL;
}

static struct stat_settings default_settings(enum stat_action action)
{
	return (struct stat_settings){ .action = action,
		                       .measure = { .inherit = true, .offers_topdown = true },
		                       .repeats = 1,
		                       .groups_digits = is_called_perf(),
		                       .log_fd = -1 };
}

struct pmukit_error *stat_settings_parse(struct stat_settings *settings, int argc, char **argv)
{
	struct measure_options *measure = &settings->measure;
	struct count_job_options *job = &settings->job;
	struct output_options *output = &settings->output;
	struct layout_options layout = { 0 };
	bool topdown = false, no_merge = false, merges_cores = false;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &measure->events, "count these events (see pmukit list)"),
		OPTION_LIST(0, "filter", "CONDITION", &settings->filters, "count what matches, of the tracepoints in the -e before it"),
		OPTION_LIST('M', "metrics", "LIST", &measure->metrics, "compute these metrics or groups (see pmukit list --metrics)"),
		OPTION_FLAG(0, "topdown", &topdown, "show where the pipeline's slots go, as a tree"),
		OPTION_NUMBER(0, "td-level", "N", &measure->topdown_level, 1, INT_MAX, "show N levels of that tree, not one"),
		OPTION_REPEATS('d', "detailed", &measure->detail, "add cache events; up to three times"),
		OPTION_FLAG('n', "null", &measure->no_default_events, "count nothing: only time the command"),
		OPTION_FLAG(0, "all-user", &measure->all_user, "count in user code only"),
		OPTION_FLAG(0, "all-kernel", &measure->all_kernel, "count in the kernel only"),
		OPTION_STRING(0, "cputype", "KIND", &measure->core_kind, "count on one kind of core, such as atom"),
		OPTION_FLAG(0, "no-plan", &measure->as_typed, "open events and groups as typed"),
		OPTION_FLAG(0, "rerun", &measure->rerun, "run the command once for each group, for exact counts"),
		OPTION_FLAG(0, "simulate", &job->simulates, "count under Valgrind, which needs no PMU and repeats itself"),
		OPTION_OPTIONAL_STRING(0, "regions", "NAMES", &job->simulated_regions, "", "with --simulate: count only in the program's regions, or in these"),
		OPTION_FLAG('a', "all-cpus", &measure->target.all_cpus, "count everything on every CPU"),
		OPTION_STRING('C', "cpu", "LIST", &measure->target.cpus, "count everything on these CPUs, as in 0-3,8"),
		OPTION_STRING('p', "pid", "LIST", &measure->target.pids, "count these running processes"),
		OPTION_STRING('t', "tid", "LIST", &measure->target.tids, "count these running threads"),
		OPTION_LIST('G', "cgroup", "LIST", &settings->cgroups, "count the events before it in these cgroups"),
		OPTION_NEGATION('i', "no-inherit", &measure->inherit, "leave out new children and threads"),
		OPTION_NUMBER('r', "repeat", "N", &settings->repeats, 0, INT_MAX, "give the mean of N runs; 0 repeats until Ctrl-C"),
		OPTION_FLAG(0, "table", &settings->lists_runs, "also list each run's time"),
		OPTION_STRING(0, "pre", "COMMAND", &job->before, "run this before each run, uncounted"),
		OPTION_STRING(0, "post", "COMMAND", &job->after, "and this after it"),
		OPTION_FLAG('S', "sync", &job->syncs, NULL),
		OPTION_NUMBER('I', "interval-print", "MS", &job->interval_ms, 1, INT_MAX, "print the counts of every MS milliseconds"),
		OPTION_NUMBER(0, "interval-count", "N", &job->interval_count, 1, INT_MAX, "stop after N intervals"),
		OPTION_FLAG(0, "summary", &job->sums_intervals, "end the intervals with their total"),
		OPTION_FLAG(0, "no-csv-summary", &settings->no_csv_summary, NULL),
		OPTION_NUMBER('D', "delay", "MS", &job->delay_ms, START_DISABLED, INT_MAX, "start counting late; -1 waits for --control"),
		OPTION_NUMBER(0, "timeout", "MS", &job->timeout_ms, 1, INT_MAX, "stop, and end the command, after MS milliseconds"),
		OPTION_STRING(0, "control", "SPEC", &settings->control, "take enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK]"),
		OPTIONS_LAYOUT(&layout, settings),
		OPTION_FLAG(0, "no-merge", &no_merge, "a row for each instance of an uncore PMU"),
		OPTION_FLAG(0, "hybrid-merge", &merges_cores, NULL),
		OPTION_FLAG(0, "quiet", &settings->quiet, NULL),
		OPTIONS_FORMAT(output, "table, csv, json, or html for charts of -I"),
		OPTION_STRING('o', "output", "FILE", &output->path, "print to FILE, not to stderr; %r is the rank, %h the host, %p the pid"),
		OPTION_REPEATS('v', "verbose", &settings->verbosity, "show what was opened, and the raw readings"),
		{ .kind = OPTION_END },
	};
	// clang-format on

	*settings = default_settings(STAT_COUNT);
	TRY(options_parse(&stat_command, specs, argc, argv, &operands));
	settings->action = find_action(&operands);
	if (settings->action == STAT_REPORT)
		return NULL;
	if (settings->action == STAT_RECORD)
		TRY(options_parse(&stat_command, specs, operands.count, operands.words, &operands));
	if (no_merge && merges_cores)
		return error_new(PMUKIT_INVALID, "choose --no-merge or --hybrid-merge, not both");
	job->has_perf_statuses = is_called_perf();
	TRY(choose_layout(settings, &layout));
	settle_target(&measure->target);
	TRY(place_cgroups(settings, argv));
	TRY(place_filters(&measure->events, &settings->filters, argv, &measure->filters));
	measure->topdown_level = MAX(measure->topdown_level, topdown);
	measure->merging = no_merge       ? MERGE_NONE_AND_LABEL
	                   : merges_cores ? MERGE_ALL
	                                  : MERGE_INSTANCES;
	measure->shown = settings->verbosity ? SHOW_ALL_EVENTS : SHOW_NAMED_AND_METRICS_EVENTS;
	if (operands.count)
		job->command = operands.words;
	else if (!measure->target.pids && !measure->target.tids && !measure->target.cpus)
		measure->target.all_cpus = true;

	const char *conflict = find_conflict(settings);

	return conflict ? error_new(PMUKIT_INVALID, "%s", conflict) : NULL;
}

static const struct command stat_report_command = {
	.name = "stat report",
	.summary = "Print the counts that stat record saved",
	.usage = "stat report [OPTIONS] [FILE]",
	.examples = "  pmukit stat report --per-socket\n"
		    "  pmukit stat record -o - make | pmukit stat report -i - -j\n",
};

struct pmukit_error *stat_report_parse(struct stat_settings *settings, char **argv)
{
	struct output_options *output = &settings->output;
	struct layout_options layout = { 0 };
	struct operands operands;
	int argc = 0;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING('i', "input", "FILE", &settings->data_path, "the counts, or - for stdin (perf.data)"),
		OPTIONS_LAYOUT(&layout, settings),
		OPTIONS_FORMAT(output, "table, csv or json"),
		OPTION_STRING('o', "output", "FILE", &output->path, "print to FILE, not to stderr"),
		{ .kind = OPTION_END },
	};
	// clang-format on

	stat_settings_free(settings);
	*settings = default_settings(STAT_REPORT);
	while (argv[argc])
		argc++;
	/* The word "report" is the first operand. */
	TRY(options_parse(&stat_report_command, specs, argc, argv, &operands));
	if (operands.count > (settings->data_path ? 1 : 2))
		return error_new(PMUKIT_INVALID, "stat report reads one file");
	settings->data_path = settings->data_path ?: operands.words[1] ?: default_input();
	TRY(choose_layout(settings, &layout));
	if (settings->format == FORMAT_HTML)
		return error_new(PMUKIT_INVALID, "stat report prints a table, csv or json");
	return NULL;
}

void stat_settings_free(struct stat_settings *settings)
{
	measure_options_free(&settings->measure);
	vector_free(&settings->cgroups);
	vector_free(&settings->filters);
	text_free(&settings->expanded_path);
}
