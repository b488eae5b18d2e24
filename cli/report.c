#include "report/report.h"

#include "html/pages.h"

#define MOST_THREADS 256

static struct pmukit_error *parse(int argc, char **argv, struct report_options *options)
{
	struct operands operands;
	const struct option_spec specs[] = {
		OPTION_STRING('s', "sort", "KEYS", &options->sort,
		              "comm, pid, tid, cpu, time, dso, symbol, srcline, srcfile,"
		              " dso_from, dso_to, symbol_from, symbol_to, mispredict"),
		OPTION_FLAG(0, "children", &options->children, "add what each row's callees cost"),
		OPTION_FLAG(0, "no-children", &options->no_children, "only each row's own cost"),
		OPTION_USUAL_STRING('g', "call-graph", "LIST", &options->call_graph, "graph",
		                    "graph|fractal|flat|folded|none, a threshold, caller|callee"),
		OPTION_FLAG('G', "inverted", &options->inverted, "the same as -g caller"),
		OPTION_NUMBER(0, "max-stack", "N", &options->max_stack, 1, INT32_MAX,
		              "use only the innermost N frames"),
		OPTION_FLAG(0, "inline", &options->inlined, "show inlined calls in stacks"),
		OPTION_FLAG(0, "no-inline", &options->no_inlined, "never show them"),
		OPTION_FLAG('b', "branch-stack", &options->branches, "count branch records"),
		OPTION_FLAG(0, "no-branch-stack", &options->no_branches, "count samples instead"),
		OPTION_FLAG('n', "show-nr-samples", &options->show_samples, "a column of samples"),
		OPTION_FLAG(0, "show-total-period", &options->show_period, "a column of periods"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &options->percent_limit,
		              "hide lighter rows and calls"),
		OPTION_STRING(0, "percentage", "BASE", &options->percentage,
		              "absolute, or relative to what the filters keep"),
		OPTION_STRING(0, "time-quantum", "TIME", &options->time_quantum,
		              "the slices of --sort time (100ms)"),
		OPTION_FLAG(0, "full-source-path", &options->full_source_path,
		            "show source files with their folders"),
		OPTION_FLAG(0, "header", &options->header,
		            "also say where and how it was recorded"),
		OPTION_FLAG(0, "header-only", &options->header_only, "say only that"),
		OPTION_FLAG(0, "stats", &options->stats, "count the records by type"),
		OPTION_STRING(0, "format", "FORMAT", &options->format,
		              "table, csv, json, html, folded or pprof"),
		OPTION_STRING(0, "event", "NAME", &options->event, "the event of --format folded"),
		OPTION_FLAG(0, "json", &options->json, "the same as --format json"),
		OPTION_FLAG(0, "stdio", &options->stdio, "accepted as in perf; it is always so"),
		OPTION_STRING('o', "output", "FILE", &options->output, "write to this file"),
		OPTION_STRING('t', "field-separator", "TEXT", &options->separator,
		              "put this between columns, and no padding"),
		OPTION_FLAG('q', "quiet", &options->quiet, "leave out the # lines"),
		OPTION_NUMBER(0, "threads", "N", &options->threads, 1, MOST_THREADS,
		              "count with this many threads"),
		OPTION_LIST('i', "input", "FILE", &options->inputs,
		            "a recording (perf.data), or - for standard input; several are merged"),
		OPTIONS_READING(&options->analysis),
		{ 0 },
	};

	TRY(options_parse(&report_command, specs, argc, argv, &operands));
	for (int i = 0; i < operands.count; i++)
		TRY(vector_push(&options->inputs, operands.words[i]));
	return NULL;
}

static struct pmukit_error *print(struct report *report)
{
	const struct report_settings *settings = &report->settings;

	if (report->options->header_only) {
		report_print_header(report);
		return NULL;
	}
	if (report->options->stats) {
		report_print_stats(report);
		return NULL;
	}
	if (settings->format == FORMAT_FOLDED) {
		folded_print(&report->folded);
		return NULL;
	}
	if (settings->format == FORMAT_PPROF)
		return report_print_pprof(report);
	if (!report->merge.recordings)
		TRY(row_table_build(&report->table, &report->named, &settings->order,
		                    settings->children));
	if (settings->format == FORMAT_HTML)
		return report_print_html(report);
	if (settings->format == FORMAT_TABLE)
		return report_print_tables(report);
	(settings->format == FORMAT_CSV ? report_print_csv : report_print_json)(report);
	return NULL;
}

static void warn_of_broken_stacks(const struct report *report)
{
	const struct named_stacks *named = &report->named;

	if (named->broken_stacks <= named->user_stacks / 2)
		return;
	print_notice(
		"warning: %.0f%% of the user stacks look broken, so callers are missing; %s",
		percent_of(named->broken_stacks, named->user_stacks),
		report->is_unwound
			? "give the recorded binaries with --symfs, or copy more of each stack "
			  "with --call-graph dwarf,65528"
			: "build with -fno-omit-frame-pointer, or record with --call-graph dwarf");
}

static struct pmukit_error *report_on_one(struct report *report)
{
	const struct report_options *options = report->options;
	struct reading *reading = &report->reading;

	TRY(report_read(report, options->inputs.count ? options->inputs.items[0] : NULL));
	if (report->settings.format == FORMAT_FOLDED) {
		TRY(folded_add(&report->folded, report));
		TRY(folded_check_event(&report->folded, options->event));
	}
	TRY(reading_redirect_output(reading, options->output));
	if (report->settings.format == FORMAT_PPROF && isatty(fileno(stdout)))
		return error_new(PMUKIT_INVALID,
		                 "pprof's format is not for a terminal; add -o profile.pb.gz");
	reading->ignores_symbols = !report_uses_symbols(report);
	TRY(reading_start_output(reading));
	TRY(print(report));
	reading_finish(reading);
	if (!options->header_only)
		report_explain_emptiness(report);
	return NULL;
}

static struct pmukit_error *report_on_many(struct report *report)
{
	TRY(report_merge_files(report));
	TRY(reading_start_output(&report->reading));
	TRY(print(report));
	pager_finish(&report->reading.pager);
	fflush(stdout);
	return NULL;
}

static void options_free(struct report_options *options)
{
	vector_free(&options->inputs);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(options_free) struct report_options options = { 0 };
	AUTO(report_free) struct report report = { .options = &options };

	(void)status;
	TRY(parse(argc, argv, &options));
	TRY(options.inputs.count > 1 ? report_on_many(&report) : report_on_one(&report));
	warn_of_broken_stacks(&report);
	return NULL;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where a recording's samples fell",
	.usage = "report [OPTIONS] [FILE...]",
	.examples = "  pmukit report\n"
		    "  pmukit report --no-children -g none --sort dso,symbol -n\n"
		    "  pmukit report -g graph,2,callee --comms cc1\n"
		    "  pmukit report -i old.data --json --sort srcline\n"
		    "  pmukit report --format pprof -o profile.pb.gz\n"
		    "  pmukit report rank*.data\n",
	.run = run,
};
