#include "stat/settings.h"

#include "options.h"
#include "output_path.h"
#include <limits.h>
#include <string.h>

static struct pmukit_error *choose_aggregation(struct stat_settings *settings, const bool *chosen)
{
	for (int mode = AGGREGATE_CPU; mode < AGGREGATION_COUNT; mode++) {
		if (chosen[mode] && settings->aggregation)
			return error_new(PMUKIT_INVALID,
			                 "give only one of -A and the --per options");
		if (chosen[mode])
			settings->aggregation = mode;
	}
	return NULL;
}

static struct pmukit_error *choose_format(struct stat_settings *settings, const char *name)
{
	enum {
		TABLE,
		CSV,
		JSON,
		HTML
	};
	static const char *const formats[] = { "table", "csv", "json", "html", NULL };
	int format = TABLE;

	if (!name)
		return NULL;
	TRY(option_choose("format", name, formats, &format));
	if ((settings->json && format != JSON) || (settings->separator && format != CSV))
		return error_new(PMUKIT_INVALID, "%s and --format %s disagree",
		                 settings->json && format != JSON ? "-j" : "-x", name);
	if (format == CSV && !settings->separator)
		settings->separator = ",";
	settings->json = format == JSON;
	settings->html = format == HTML;
	return NULL;
}

static const char *find_conflict(const struct stat_settings *settings)
{
	bool tasks = settings->target.pids || settings->target.tids;
	bool cpus = settings->target.all_cpus || settings->target.cpus;

	if (settings->aggregation == AGGREGATE_THREAD && !tasks)
		return "--per-thread needs running tasks: add -p or -t";
	if (settings->aggregation && settings->aggregation != AGGREGATE_THREAD && !cpus)
		return "-A, --per-core, --per-die, --per-socket and --per-node need CPUs: add -a "
		       "or -C";
	if (settings->repeats != 1 && !settings->command)
		return "--repeat needs a command to run";
	if (settings->rerun && !settings->command)
		return "--rerun needs a command to run";
	if (settings->rerun && settings->interval_ms)
		return "the intervals of different runs do not line up: choose --rerun or -I";
	if (settings->interval_count && !settings->interval_ms)
		return "--interval-count needs -I";
	if (settings->separator && settings->json)
		return "choose -x or -j, not both";
	if (settings->separator && !*settings->separator)
		return "-x needs a separator, as in -x,";
	if (settings->output_path && settings->log_fd >= 0)
		return "choose --output or --log-fd, not both";
	if (settings->html && !settings->interval_ms)
		return "--format html draws counts over time: add -I, as in -I 100";
	if (settings->html && !settings->output_path && settings->log_fd < 0)
		return "--format html needs a file: add -o";
	if (settings->html && (settings->append || settings->repeats != 1))
		return "a page is of one run: --format html cannot take --append or --repeat";
	if (settings->all_user && settings->all_kernel)
		return "choose --all-user or --all-kernel, not both";
	if (settings->no_events &&
	    (settings->events.count || settings->detail || stat_has_metrics(settings)))
		return "--null counts no events: drop it, or -e, -d, -M and --topdown";
	if (stat_has_metrics(settings) && settings->cgroups.count &&
	    (settings->cgroups.count > 1 || strchr(settings->cgroups.items[0], ',')))
		return "a metric is of one cgroup: give -G one name";
	if (settings->delay_ms == START_DISABLED && !settings->control)
		return "with --delay -1 nothing would start the counters: add --control";
	return NULL;
}

struct pmukit_error *stat_settings_parse(struct stat_settings *settings, int argc, char **argv)
{
	bool per[AGGREGATION_COUNT] = { 0 };
	bool topdown = false;
	const char *format = NULL;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &settings->events, "count these events (see pmukit list)"),
		OPTION_LIST('M', "metrics", "LIST", &settings->metrics, "compute these metrics or groups (see pmukit list --metrics)"),
		OPTION_FLAG(0, "topdown", &topdown, "show where the pipeline's slots go, as a tree"),
		OPTION_NUMBER(0, "td-level", "N", &settings->topdown_level, 1, INT_MAX, "show N levels of that tree, not one"),
		OPTION_REPEATS('d', "detailed", &settings->detail, "add cache events; up to three times"),
		OPTION_FLAG('n', "null", &settings->no_events, "count nothing: only time the command"),
		OPTION_FLAG(0, "all-user", &settings->all_user, "count in user code only"),
		OPTION_FLAG(0, "all-kernel", &settings->all_kernel, "count in the kernel only"),
		OPTION_NEGATION(0, "no-plan", &settings->plan, "open events and groups as typed"),
		OPTION_FLAG(0, "rerun", &settings->rerun, "run the command once for each group, for exact counts"),
		OPTION_FLAG('a', "all-cpus", &settings->target.all_cpus, "count everything on every CPU"),
		OPTION_STRING('C', "cpu", "LIST", &settings->target.cpus, "count everything on these CPUs, as in 0-3,8"),
		OPTION_STRING('p', "pid", "LIST", &settings->target.pids, "count these running processes"),
		OPTION_STRING('t', "tid", "LIST", &settings->target.tids, "count these running threads"),
		OPTION_LIST('G', "cgroup", "LIST", &settings->cgroups, "count the events before it in these cgroups"),
		OPTION_NEGATION('i', "no-inherit", &settings->inherit, "leave out new children and threads"),
		OPTION_NUMBER('r', "repeat", "N", &settings->repeats, 0, INT_MAX, "give the mean of N runs; 0 repeats until Ctrl-C"),
		OPTION_NUMBER('I', "interval-print", "MS", &settings->interval_ms, 1, INT_MAX, "print the counts of every MS milliseconds"),
		OPTION_NUMBER(0, "interval-count", "N", &settings->interval_count, 1, INT_MAX, "stop after N intervals"),
		OPTION_NUMBER('D', "delay", "MS", &settings->delay_ms, START_DISABLED, INT_MAX, "start counting late; -1 waits for --control"),
		OPTION_NUMBER(0, "timeout", "MS", &settings->timeout_ms, 1, INT_MAX, "stop, and end the command, after MS milliseconds"),
		OPTION_STRING(0, "control", "SPEC", &settings->control, "take enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK]"),
		OPTION_FLAG('A', "no-aggr", &per[AGGREGATE_CPU], "a row for each CPU"),
		OPTION_FLAG(0, "per-core", &per[AGGREGATE_CORE], "a row for each core"),
		OPTION_FLAG(0, "per-die", &per[AGGREGATE_DIE], "a row for each die"),
		OPTION_FLAG(0, "per-socket", &per[AGGREGATE_SOCKET], "a row for each socket"),
		OPTION_FLAG(0, "per-node", &per[AGGREGATE_NODE], "a row for each NUMA node"),
		OPTION_FLAG(0, "per-thread", &per[AGGREGATE_THREAD], "a row for each thread of -p or -t"),
		OPTION_NEGATION(0, "no-merge", &settings->merge, "a row for each instance of an uncore PMU"),
		OPTION_STRING('x', "field-separator", "SEP", &settings->separator, "print CSV with this separator"),
		OPTION_FLAG('j', "json-output", &settings->json, "print a JSON object on each line"),
		OPTION_FLAG(0, "json", &settings->json, "the same as -j"),
		OPTION_STRING(0, "format", "FORMAT", &format, "table, csv, json, or html for charts of -I"),
		OPTION_STRING('o', "output", "FILE", &settings->output_path, "print to FILE, not to stderr; %r is the rank, %h the host, %p the pid"),
		OPTION_FLAG(0, "append", &settings->append, "add to the end of FILE"),
		OPTION_NUMBER(0, "log-fd", "N", &settings->log_fd, 0, INT_MAX, "print to this descriptor, not to stderr"),
		OPTION_REPEATS('v', "verbose", &settings->verbosity, "show what was opened, and the raw readings"),
		{ .kind = OPTION_END },
	};
	// clang-format on

	*settings = (struct stat_settings){
		.repeats = 1, .inherit = true, .plan = true, .merge = true, .log_fd = -1
	};
	TRY(options_parse(&stat_command, specs, argc, argv, &operands));
	TRY(choose_aggregation(settings, per));
	TRY(choose_format(settings, format));
	if (topdown && !settings->topdown_level)
		settings->topdown_level = 1;
	if (operands.count)
		settings->command = operands.words;
	else if (!settings->target.pids && !settings->target.tids && !settings->target.cpus)
		settings->target.all_cpus = true;
	if (settings->separator && !strcmp(settings->separator, "\\t"))
		settings->separator = "\t";
	if (settings->output_path && !strcmp(settings->output_path, "-"))
		settings->output_path = NULL;
	if (settings->output_path) {
		TRY(output_path_expand(settings->output_path, &settings->expanded_path));
		settings->output_path = text_string(&settings->expanded_path);
	}

	const char *conflict = find_conflict(settings);

	return conflict ? error_new(PMUKIT_INVALID, "%s", conflict) : NULL;
}

void stat_settings_free(struct stat_settings *settings)
{
	vector_free(&settings->events);
	vector_free(&settings->metrics);
	vector_free(&settings->cgroups);
	text_free(&settings->expanded_path);
}
