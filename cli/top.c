#include "base/clock.h"
#include "base/scan.h"
#include "browser/browser.h"
#include "report/settings.h"

#define USUAL_ROWS 20
#define SHORTEST_DELAY (100 * MILLISECOND)

struct top_options {
	struct report_options report;
	int rows, refreshes;
};

static struct pmukit_error *parse(int argc, char **argv, struct top *top,
                                  struct top_options *options)
{
	struct record_settings *sampling = &top->sampling;
	struct report_options *report = &options->report;
	const char *call_graph = NULL, *delay = "2", *end;
	int frequency = 0, period = 0;
	bool frame_pointers = false;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_FLAG('a', "all-cpus", &sampling->target.all_cpus, "everything on every CPU (the default)"),
		OPTION_STRING('p', "pid", "PIDS", &sampling->target.pids, "only these processes"),
		OPTION_STRING('t', "tid", "TIDS", &sampling->target.tids, "only these threads"),
		OPTION_STRING('u', "uid", "USER", &sampling->target.user, "only this user's running processes"),
		OPTION_STRING('C', "cpu", "LIST", &sampling->target.cpus, "only these CPUs, as in 0,2-3"),
		OPTION_LIST('G', "cgroup", "NAMES", &sampling->cgroups, "only this cgroup"),
		OPTION_LIST('e', "event", "LIST", &sampling->event_lists, "what to sample, as for record"),
		OPTION_NUMBER('F', "freq", "HZ", &frequency, 1, INT32_MAX, "samples a second (4000)"),
		OPTION_NUMBER('c', "count", "N", &period, 1, INT32_MAX, "sample every Nth event instead"),
		OPTION_FLAG('g', "stacks", &frame_pointers, "take call stacks, by frame pointer"),
		OPTION_STRING(0, "call-graph", "METHOD", &call_graph, "take them by fp[,FRAMES], dwarf[,BYTES] or lbr"),
		OPTION_FLAG(0, "no-children", &report->no_children, "only each row's own cost"),
		OPTION_STRING('d', "delay", "SECONDS", &delay, "between refreshes (2)"),
		OPTION_FLAG('z', "zero", &top->forgets, "show only the samples since the last refresh"),
		OPTION_STRING('s', "sort", "KEYS", &report->sort, "as for report (comm,dso,symbol)"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &report->percent_limit, "hide lighter rows"),
		OPTION_STRING(0, "comms", "LIST", &report->analysis.filter.comms, "only these commands"),
		OPTION_STRING(0, "dsos", "LIST", &report->analysis.filter.dsos, "only these binaries"),
		OPTION_STRING(0, "symbols", "LIST", &report->analysis.filter.symbols, NULL),
		OPTION_FLAG('n', "show-nr-samples", &report->settings.show_samples, NULL),
		OPTION_FLAG(0, "show-total-period", &report->settings.show_period, NULL),
		OPTION_FLAG(0, "stdio", &report->stdio, "print a table at each refresh, even on a terminal"),
		OPTION_NUMBER('E', "entries", "N", &options->rows, 1, INT32_MAX, "its rows for each event (20)"),
		OPTION_NUMBER(0, "iterations", "N", &options->refreshes, 1, INT32_MAX, "print N tables and stop"),
		OPTIONS_SYMBOL_FILES(&report->analysis.symbols),
		{ 0 },
	};
	// clang-format on

	TRY(options_parse(&top_command, specs, argc, argv, &operands));
	top->command = operands.count ? operands.words : NULL;
	end = scan_time(delay, SECOND, &top->delay);
	if (!end || *end || top->delay < SHORTEST_DELAY)
		return error_new(PMUKIT_INVALID, "--delay takes seconds, from 0.1, not '%s'",
		                 delay);
	if (frequency && period)
		return error_new(PMUKIT_INVALID,
		                 "choose a frequency (-F) or a period (-c), not both");
	if (sampling->cgroups.count && target_names_tasks(&sampling->target))
		return error_new(PMUKIT_INVALID, "choose cgroups (-G) or tasks (-p, -t), not both");
	if (call_graph || frame_pointers)
		TRY(call_graph_parse(call_graph ?: "fp", &sampling->call_graph));
	sampling->frequency = frequency;
	sampling->period = period;
	sampling->target.all_cpus |= sampling->cgroups.count && !sampling->target.cpus;
	sampling->no_inherit = sampling->target.tids && !sampling->target.pids;
	return report_check_options(report);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	struct top_options options = { .rows = USUAL_ROWS };
	AUTO(filter_free) struct filter filter = { 0 };
	AUTO(top_free) struct top top = TOP_INIT;
	struct output output = { .stream = stdout, .terminal = terminal_of(stdout, COLOR_AUTO) };

	(void)status;
	TRY(parse(argc, argv, &top, &options));
	TRY(filter_parse(&filter, &options.report.analysis.filter));
	TRY(top_choose_sample_bits(&top, options.report.sort));

	bool browses = top.is_browsed =
		!options.report.stdio && !options.refreshes && screen_is_available();

	TRY(top_open(&top, &options.report.analysis.symbols));
	TRY(report_settle(&options.report, top.analysis.header, &top.report));
	top.report.settings.tree.style = TREE_NONE;
	TRY(top_start(&top, &filter));
	TRY(browses ? browse_top(&top, COLOR_AUTO)
	            : top_print(&top, &output, options.rows, options.refreshes));
	return top_finish(&top);
}

const struct command top_command = {
	.name = "top",
	.summary = "Show what is running now, by function",
	.usage = "top [OPTIONS] [-- COMMAND...]",
	.examples = "  pmukit top\n"
		    "  pmukit top -g -p 1234\n"
		    "  pmukit top --stdio -d 5 -- make -j8\n",
	.run = run,
};
