#include "memory/report.h"
#include "analysis_options.h"
#include "browser/browser.h"
#include "mem/record.h"

extern const struct command mem_report_command;

struct mem_arguments {
	struct analysis_options analysis;
	struct output_options output;
	struct operands operands;
	bool stdio;
};

static struct pmukit_error *parse(int argc, char **argv, struct mem_arguments *arguments,
                                  struct mem_report *report)
{
	const char *sort = NULL, *types = "load,store", *percent_limit = NULL;
	struct memory_request wanted = { 0 };
	int page_size = 0;
	const struct option_spec specs[] = {
		OPTION_STRING(
			's', "sort", "KEYS", &sort,
			"object, type, field, level, op, snoop, tlb, lock, symbol, dso, srcline,"
			" comm, cgroup, pid, tid, cpu, page, cacheline, address, weight"),
		OPTION_STRING('t', "type", "LIST", &types, "load, store or both"),
		OPTION_FLAG('n', "show-nr-samples", &report->show_samples, "a column of samples"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &percent_limit, "hide lighter rows"),
		OPTION_NUMBER(0, "page-size", "BYTES", &page_size, 1, 1 << 30,
		              "for --sort page (4096; 65536 on POWER)"),
		OPTION_HEAP_STACKS(&report->profile.stream.shows_stacks),
		OPTIONS_FORMAT(&arguments->output, "table, csv, json or html"),
		OPTION_FLAG(0, "stdio", &arguments->stdio, "print it, even on a terminal"),
		OPTION_OUTPUT(&arguments->output),
		OPTIONS_ANALYSIS(&arguments->analysis),
		{ 0 },
	};

	TRY(options_parse(&mem_report_command, specs, argc, argv, &arguments->operands));
	TRY(format_choose(&arguments->output, TABLE_FORMATS | BIT(FORMAT_HTML), &report->format));
	if (page_size & (page_size - 1))
		return error_new(PMUKIT_INVALID, "--page-size takes a power of two");
	TRY(parse_access_types(types, &wanted));
	TRY(parse_percent_limit(percent_limit, &report->percent_limit));
	report->has_percent_limit = percent_limit;
	report->options = (struct mem_options){ .only_loads = !wanted.stores,
		                                .only_stores = !wanted.loads,
		                                .page_size = page_size };
	/* The browser has an order of its own. */
	arguments->stdio |= sort != NULL;
	return mem_report_choose_views(report, sort);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	struct mem_arguments arguments = { 0 };
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(mem_report_free) struct mem_report report = { 0 };

	(void)status;
	TRY(parse(argc, argv, &arguments, &report));
	viewer.output.format = report.format;
	TRY(viewer_open(&viewer, &arguments.analysis, &arguments.operands));
	TRY(viewer_open_output(&viewer, arguments.output.path));

	bool browses = viewer_may_browse(&viewer, &arguments.output, arguments.stdio);

	if (browses)
		TRY(mem_report_choose_outline(&report));
	TRY(mem_report_read(&report, &viewer.analysis, &viewer.filter, &viewer.notices));
	viewer.ignores_symbols =
		!mem_report_uses_symbols(&report) && !arguments.analysis.filter.symbols;
	if (browses) {
		TRY(viewer_start_browsing(&viewer));
		return browse_memory(&report, &viewer.notices, viewer.color);
	}
	TRY(viewer_start_output(&viewer));
	TRY(mem_report_write(&report, &viewer.notices, &viewer.output));
	return viewer_close(&viewer);
}

const struct command mem_report_command = {
	.name = "mem report",
	.summary = "Show which data a recording's samples waited on",
	.usage = "mem report [-i FILE] [OPTIONS]",
	.examples = "  pmukit mem report\n"
		    "  pmukit mem report -t load --sort level,snoop -n\n"
		    "  pmukit mem report --sort field,srcline --percent-limit 1\n"
		    "  pmukit mem report -i old.data --json --sort object\n",
	.run = run,
};
