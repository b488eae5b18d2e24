#include "as_perf.h"
#include "browser/browser.h"
#include "report/records.h"

#include <errno.h>
#include <sys/stat.h>

#define MOST_THREADS 256

static struct pmukit_error *parse(int argc, char **argv, struct report_options *options)
{
	struct report_settings *settings = &options->settings;
	struct operands operands;
	const struct option_spec specs[] = {
		OPTION_LIST('i', "input", "FILE", &options->inputs,
		            "a recording (perf.data), or - for standard input; several are merged"),
		OPTION_FLAG(0, "stdio", &options->stdio, "print it, even on a terminal"),
		OPTION_FLAG('n', "show-nr-samples", &settings->show_samples, "a column of samples"),
		OPTION_STRING(
			's', "sort", "KEYS", &options->sort,
			"comm, pid, tid, cgroup, cpu, core, time, dso, symbol, srcline, srcfile,"
			" dso_from, dso_to, symbol_from, symbol_to, mispredict; with --wall state, "
			"waker, waker_tid, waker_stack; of tracepoints trace, trace_fields, "
			"[EVENT.]FIELD"),
		OPTION_FLAG(0, "children", &options->children, "add what each row's callees cost"),
		OPTION_FLAG(0, "no-children", &options->no_children, "only each row's own cost"),
		OPTION_USUAL_STRING(
			'g', "call-graph", "LIST", &options->call_graph, "graph",
			"graph|fractal|flat|folded|none, a threshold, caller|callee, srcline"),
		OPTION_FLAG('G', "inverted", &options->inverted, "the same as -g caller"),
		OPTION_NUMBER(0, "max-stack", "N", &options->max_stack, 1, INT32_MAX,
		              "use only the innermost N frames"),
		OPTION_FLAG(0, "inline", &options->inlined, "show inlined calls in stacks"),
		OPTION_FLAG(0, "no-inline", &options->no_inlined, "never show them"),
		OPTION_FLAG('b', "branch-stack", &options->branches, "count branch records"),
		OPTION_FLAG(0, "no-branch-stack", &options->no_branches, "count samples instead"),
		OPTION_FLAG(0, "show-total-period", &settings->show_period, "a column of periods"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &options->percent_limit,
		              "hide lighter rows and calls"),
		OPTION_STRING(0, "percentage", "BASE", &options->percentage,
		              "absolute, or relative to what the filters keep"),
		OPTION_STRING('F', "fields", "LIST", &options->fields,
		              "the columns: overhead, overhead_children, sample, period and keys"),
		OPTION_FLAG('H', "hierarchy", &settings->is_hierarchy,
		            "nest the rows by their keys"),
		OPTION_FLAG(0, "group", &settings->is_group, "put the events side by side"),
		OPTION_FLAG(0, "no-group", &options->no_group, NULL),
		OPTION_NUMBER(0, "group-sort-idx", "N", &settings->deciding_member, 0, INT32_MAX,
		              NULL),
		OPTION_FLAG(0, "raw-trace", &options->raw_trace, NULL),
		OPTION_STRING(0, "symbol-filter", "TEXT", &settings->symbol_part,
		              "only rows with this in their symbol"),
		OPTION_FLAG('U', "hide-unresolved", &options->analysis.filter.needs_symbol, NULL),
		OPTION_STRING('p', "parent", "REGEX", &settings->parent, NULL),
		OPTION_FLAG('x', "exclude-other", &settings->needs_parent, NULL),
		OPTION_FLAG(0, "show-cpu-utilization", &settings->shows_modes, NULL),
		OPTION_STRING(0, "time-quantum", "TIME", &options->time_quantum,
		              "the slices of --sort time and --spikes (100ms), or of a page"),
		OPTION_FLAG(0, "full-source-path", &settings->stacks.naming.full_source_paths,
		            "show source files with their folders"),
		OPTION_FLAG(0, "no-source", &settings->no_source,
		            "leave source text and instructions out of a page"),
		OPTION_FLAG(0, "header", &settings->header,
		            "also say where and how it was recorded"),
		OPTION_FLAG(0, "header-only", &settings->header_only, "say only that"),
		OPTION_FLAG(0, "stats", &settings->stats, "count the records by type"),
		OPTION_FLAG(0, "tasks", &options->lists_tasks, "list the threads, as a tree"),
		OPTION_FLAG('T', "thread-counts", &settings->thread_counts,
		            "also each thread's counts, after record -s"),
		OPTION_FLAG('D', "dump-raw-trace", &options->dumps_records,
		            "every record's bytes and fields"),
		OPTIONS_WALL_TIME(&options->wall, &options->analysis),
		OPTION_FLAG(0, "run-queue", &settings->run_queue,
		            "with --wall, each thread's waits for a CPU"),
		OPTION_FLAG(0, "spikes", &settings->spikes,
		            "the slices of time that stand out, and what grew in them"),
		OPTIONS_CORE_MERGING(&options->merging),
		OPTIONS_FORMAT(&options->output, "table, csv, json, html, folded or pprof"),
		OPTION_STRING(0, "event", "NAME", &settings->event, "the event of --format folded"),
		OPTION_OUTPUT(&options->output),
		OPTION_STRING('t', "field-separator", "TEXT", &options->output.separator,
		              "put this between columns, and no padding"),
		OPTION_FLAG('q', "quiet", &settings->quiet, "leave out the # lines"),
		OPTION_NUMBER(0, "threads", "N", &options->threads, 1, MOST_THREADS,
		              "1 reads the file without a second thread"),
		OPTIONS_READING(&options->analysis),
		{ 0 },
	};

	TRY(options_parse(&report_command, specs, argc, argv, &operands));
	if (is_called_perf() && operands.count == 1) {
		settings->symbol_part = *operands.words;
		operands.count = 0;
	}
	for (int i = 0; i < operands.count; i++)
		TRY(vector_push(&options->inputs, operands.words[i]));
	return report_check_options(options);
}

/* A NULL path means the usual one. */
static struct pmukit_error *open_input(const struct report_options *options, const char *path,
                                       struct viewer *viewer, struct report *report)
{
	char *words[] = { (char *)path, NULL };

	report->notices = &viewer->notices;
	report->analysis = &viewer->analysis;
	TRY(viewer_open(viewer, &options->analysis, &(struct operands){ words, path != NULL }));
	TRY(viewer_check_output(viewer, options->output.path));
	TRY(report_settle(options, viewer->analysis.header, report));
	viewer->ignores_symbols = !report_uses_symbols(report) && !options->analysis.filter.symbols;
	return NULL;
}

/* First, so that the last of a thousand names does not fail after minutes. */
static struct pmukit_error *check_inputs(const struct string_vector *paths, struct notices *notices)
{
	AUTO(intern_table_free) struct intern_table files = { 0 };

	vector_for_each(path, paths) {
		size_t count = files.keys.count;
		struct stat status;
		uint32_t id;

		if (strcmp(*path, "-") ? stat(*path, &status) : fstat(STDIN_FILENO, &status))
			return error_system(errno, "cannot open %s", *path);

		uint64_t identity[] = { status.st_dev, status.st_ino };

		TRY(intern_add(&files, identity, sizeof(identity), &id));
		if (id < count)
			TRY(notices_add(notices, NOTICE_NOISE, NULL,
			                "%s is given again, and counts again", *path));
	}
	return NULL;
}

/* Only one recording is open at a time. */
static struct pmukit_error *add_input(const struct report_options *options, const char *path,
                                      struct viewer *whole, struct report *report)
{
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(report_free) struct report part = { 0 };

	TRY(open_input(options, path, &viewer, &part));
	TRY(report_read(&part, &viewer.analysis, &viewer.filter));
	TRY(viewer_pass_notices(&viewer, &whole->notices));
	whole->color = viewer.color;
	whole->no_pager = viewer.no_pager;
	return report_add(report, &part, path);
}

static void options_free(struct report_options *options)
{
	vector_free(&options->inputs);
}

static bool wants_browser(const struct report_options *options, const struct viewer *viewer)
{
	const struct report_settings *settings = &options->settings;

	return options->inputs.count < 2 && !settings->stats && !settings->header &&
	       !settings->header_only && !settings->spikes && !settings->run_queue &&
	       !settings->quiet && !options->fields && !settings->is_hierarchy &&
	       !settings->is_group && !settings->symbol_part && !settings->thread_counts &&
	       !settings->parent && !settings->needs_parent && !settings->shows_modes &&
	       !report_splits_trees(options) &&
	       viewer_may_browse(viewer, &options->output, options->stdio);
}

/* With nothing to show, it prints why. */
static struct pmukit_error *browse_once(const struct report_options *options,
                                        struct browser *browser, struct recount *recount)
{
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(report_free) struct report report = { 0 };

	TRY(open_input(options, options->inputs.count ? options->inputs.items[0] : NULL, &viewer,
	               &report));
	if (browser->screen.terminal) {
		viewer.analysis.progress = browser_show_progress;
		viewer.analysis.progress_context = browser;
	}
	report.settings.keeps_profile = report.settings.stacks.counting.merges_strays = true;
	TRY(report_read(&report, &viewer.analysis, &viewer.filter));
	TRY(report_finish(&report));
	TRY(viewer_start_browsing(&viewer));
	if (report.named.stacks.count || browser->screen.terminal)
		return browse_report(browser, viewer.color, &report, &viewer.analysis, recount);
	browser->is_quitting = true;
	TRY(viewer_start_output(&viewer));
	TRY(report_write(&report, &viewer.output));
	return viewer_close(&viewer);
}

/* A wish that the recording cannot meet is shown, and the view stays as it was. */
static struct pmukit_error *browse(const struct report_options *typed)
{
	AUTO(browser_free) struct browser browser = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct report_options shown = *typed, wanted = *typed;

	for (bool is_change = false;;) {
		struct recount recount = { 0 };
		struct pmukit_error *error =
			report_check_options(&wanted) ?: browse_once(&wanted, &browser, &recount);
		AUTO_TEXT struct text keys = recount.keys;

		if (error && !is_change)
			return error;
		TRY(browser_show_error(&browser, error));
		wanted = shown = error ? shown : wanted;
		is_change = keys.length || recount.other_time;
		if (!error && !is_change)
			return NULL;
		if (keys.length)
			TRY_ALLOC(wanted.sort = arena_string(&arena, keys.data));
		if (recount.other_time) {
			wanted.wall = (struct wall_words){ .is_wanted = !shown.wall.is_wanted };
			wanted.sort = NULL;
		}
	}
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(options_free) struct report_options options = { 0 };
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(report_free) struct report report = { .notices = &viewer.notices };
	const struct string_vector *inputs = &options.inputs;

	(void)status;
	TRY(parse(argc, argv, &options));
	viewer.output.format = options.settings.format;
	viewer.output.separator = options.output.separator;
	viewer.no_pager = options.analysis.no_pager;
	if (options.lists_tasks || options.dumps_records)
		return report_records(&options, &viewer);
	if (wants_browser(&options, &viewer))
		return browse(&options);
	TRY(inputs->count > 1 ? check_inputs(inputs, &viewer.notices)
	                      : open_input(&options, inputs->count ? inputs->items[0] : NULL,
	                                   &viewer, &report));
	TRY(viewer_open_output(&viewer, options.output.path));
	if (viewer.output.format == FORMAT_PPROF && isatty(fileno(viewer.output.stream)))
		return error_new(PMUKIT_INVALID,
		                 "pprof's format is not for a terminal; add -o profile.pb.gz");
	if (inputs->count > 1)
		vector_for_each(path, inputs)
			TRY(add_input(&options, *path, &viewer, &report));
	else
		TRY(report_read(&report, &viewer.analysis, &viewer.filter));
	progress_finish(&viewer.progress);
	TRY(report_finish(&report));
	TRY(viewer_start_output(&viewer));
	TRY(report_write(&report, &viewer.output));
	return viewer_close(&viewer);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where a recording's samples fell",
	.usage = "report [OPTIONS] [FILE...]",
	.examples = "  pmukit report\n"
		    "  pmukit report --no-children -g none --sort dso,symbol -n\n"
		    "  pmukit report -g graph,2,callee --comms cc1\n"
		    "  pmukit report -i old.data --json --sort srcline\n"
		    "  pmukit report -o profile.html\n"
		    "  pmukit report --wall --state blocked    # after record --off-cpu\n"
		    "  pmukit report rank*.data\n",
	.run = run,
};
