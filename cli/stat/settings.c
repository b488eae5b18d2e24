#include "stat/settings.h"

#include "as_perf.h"
#include "base/scan.h"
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

/* An option's value is a word of the command line, or the end of one. */
static int word_number(char **argv, const char *value)
{
	int number = 0;

	while (argv[number] && strchr(argv[number], 0) != strchr(value, 0))
		number++;
	return number;
}

static struct pmukit_error *place_cgroups(struct stat_settings *settings, char **argv)
{
	vector_for_each(names, &settings->cgroups) {
		struct cgroup_option cgroup = { *names, 0 };

		vector_for_each(list, &settings->measure.events)
			cgroup.lists_before += word_number(argv, *list) < word_number(argv, *names);
		TRY(vector_push(&settings->measure.cgroups, cgroup));
	}
	return NULL;
}

static struct pmukit_error *parse_cache_level(const char *word, int *level)
{
	if (!word || !*word ||
	    (ascii_lower(*word) == 'l' && parse_int(word + 1, level) && *level > 0))
		return NULL;
	return error_new(PMUKIT_INVALID, "--per-cache takes a level such as L2, not '%s'", word);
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
	if (output->separator && !*output->separator)
		return "-x needs a separator, as in -x,";
	if (output->path && settings->log_fd >= 0)
		return "choose --output or --log-fd, not both";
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

struct pmukit_error *stat_settings_parse(struct stat_settings *settings, int argc, char **argv)
{
	struct measure_options *measure = &settings->measure;
	struct count_job_options *job = &settings->job;
	struct output_options *output = &settings->output;
	bool per[AGGREGATION_COUNT] = { 0 };
	bool topdown = false, no_merge = false;
	const char *cache = NULL;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &measure->events, "count these events (see pmukit list)"),
		OPTION_LIST('M', "metrics", "LIST", &measure->metrics, "compute these metrics or groups (see pmukit list --metrics)"),
		OPTION_FLAG(0, "topdown", &topdown, "show where the pipeline's slots go, as a tree"),
		OPTION_NUMBER(0, "td-level", "N", &measure->topdown_level, 1, INT_MAX, "show N levels of that tree, not one"),
		OPTION_REPEATS('d', "detailed", &measure->detail, "add cache events; up to three times"),
		OPTION_FLAG('n', "null", &measure->no_default_events, "count nothing: only time the command"),
		OPTION_FLAG(0, "all-user", &measure->all_user, "count in user code only"),
		OPTION_FLAG(0, "all-kernel", &measure->all_kernel, "count in the kernel only"),
		OPTION_FLAG(0, "no-plan", &measure->as_typed, "open events and groups as typed"),
		OPTION_FLAG(0, "rerun", &measure->rerun, "run the command once for each group, for exact counts"),
		OPTION_FLAG(0, "simulate", &job->simulates, "count under Valgrind, which needs no PMU and repeats itself"),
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
		OPTION_FLAG('A', "no-aggr", &per[AGGREGATE_CPU], "a row for each CPU"),
		OPTION_FLAG(0, "per-core", &per[AGGREGATE_CORE], "a row for each core"),
		OPTION_FLAG(0, "per-cluster", &per[AGGREGATE_CLUSTER], "a row for each cluster of cores"),
		OPTION_OPTIONAL_STRING(0, "per-cache", "LEVEL", &cache, "", "a row for each last-level cache, or each L2"),
		OPTION_FLAG(0, "per-die", &per[AGGREGATE_DIE], "a row for each die"),
		OPTION_FLAG(0, "per-socket", &per[AGGREGATE_SOCKET], "a row for each socket"),
		OPTION_FLAG(0, "per-node", &per[AGGREGATE_NODE], "a row for each NUMA node"),
		OPTION_FLAG(0, "per-thread", &per[AGGREGATE_THREAD], "a row for each thread of -p or -t"),
		OPTION_FLAG(0, "no-merge", &no_merge, "a row for each instance of an uncore PMU"),
		OPTION_FLAG(0, "metric-only", &settings->metric_only, "only the metrics, as columns"),
		OPTION_FLAG('B', "big-num", &settings->groups_digits, NULL),
		OPTION_NEGATION(0, "no-big-num", &settings->groups_digits, NULL),
		OPTION_FLAG(0, "quiet", &settings->quiet, NULL),
		OPTION_STRING('x', "field-separator", "SEP", &output->separator, "print CSV with this separator"),
		OPTION_FLAG('j', "json-output", &output->json, "print a JSON object on each line"),
		OPTIONS_FORMAT(output, "table, csv, json, or html for charts of -I"),
		OPTION_STRING('o', "output", "FILE", &output->path, "print to FILE, not to stderr; %r is the rank, %h the host, %p the pid"),
		OPTION_FLAG(0, "append", &settings->append, "add to the end of FILE"),
		OPTION_NUMBER(0, "log-fd", "N", &settings->log_fd, 0, INT_MAX, "print to this descriptor, not to stderr"),
		OPTION_REPEATS('v', "verbose", &settings->verbosity, "show what was opened, and the raw readings"),
		{ .kind = OPTION_END },
	};
	// clang-format on

	*settings = (struct stat_settings){ .measure = { .inherit = true, .offers_topdown = true },
		                            .repeats = 1,
		                            .groups_digits = is_called_perf(),
		                            .log_fd = -1 };
	TRY(options_parse(&stat_command, specs, argc, argv, &operands));
	/* Under its own name, these are programs to run. */
	if (is_called_perf() && operands.count && strcmp(operands.words[-1], "--") != 0 &&
	    (!strcmp(*operands.words, "record") || !strcmp(*operands.words, "report")))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "perf stat %s is not supported; save the counts with -j -o FILE, "
		                 "and read them with pmukit metrics",
		                 *operands.words);
	job->has_perf_statuses = is_called_perf();
	per[AGGREGATE_CACHE] = cache;
	TRY(parse_cache_level(cache, &measure->cache_level));
	TRY(choose_aggregation(measure, per));
	TRY(choose_format(settings));
	TRY(place_cgroups(settings, argv));
	measure->topdown_level = MAX(measure->topdown_level, topdown);
	measure->merging = no_merge ? MERGE_NONE_AND_LABEL : MERGE_INSTANCES;
	measure->shown = settings->verbosity ? SHOW_ALL_EVENTS : SHOW_NAMED_AND_METRICS_EVENTS;
	if (operands.count)
		job->command = operands.words;
	else if (!measure->target.pids && !measure->target.tids && !measure->target.cpus)
		measure->target.all_cpus = true;
	if (output->path && !strcmp(output->path, "-"))
		output->path = NULL;
	if (output->path) {
		TRY(output_path_expand(output->path, &settings->expanded_path));
		output->path = text_string(&settings->expanded_path);
	}

	const char *conflict = find_conflict(settings);

	return conflict ? error_new(PMUKIT_INVALID, "%s", conflict) : NULL;
}

void stat_settings_free(struct stat_settings *settings)
{
	measure_options_free(&settings->measure);
	vector_free(&settings->cgroups);
	text_free(&settings->expanded_path);
}
