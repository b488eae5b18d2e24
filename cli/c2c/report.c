#include "sharing/report.h"
#include "analysis_options.h"
#include "browser/browser.h"
#include "mem/record.h"

#define LINES_IN_TEXT 10
#define LINES_IN_PAGE 200
#define NOT_GIVEN (-1)

extern const struct command c2c_report_command;

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(sharing_free) struct sharing sharing = { 0 };
	enum output_format *format = &viewer.output.format;
	struct analysis_options analysis = { 0 };
	struct output_options output = { 0 };
	struct operands operands;
	int limit = NOT_GIVEN, line_size = 0;
	static const char *const displays[] = { "tot", "lcl", "rmt", NULL };
	const char *display = NULL, *coalesce = NULL;
	int ranked_by = HITM_ALL;
	bool stdio = false, stats = false, by_node = false, shows_all = false;
	const struct option_spec specs[] = {
		OPTION_NUMBER(
			'n', "limit", "N", &limit, 0, INT32_MAX,
			"show N lines; 0 is all (10 in a table, 200 in a page, otherwise all)"),
		OPTION_NUMBER(0, "line-size", "BYTES", &line_size, SMALLEST_LINE_SIZE,
		              LARGEST_LINE_SIZE, "in place of the recorded machine's"),
		OPTION_STRING(0, "display", "KIND", &display,
		              "rank by all HITM (tot), local (lcl) or remote (rmt)"),
		OPTION_STRING(0, "coalesce", "KEYS", &coalesce, NULL),
		OPTION_FLAG('N', "node-info", &by_node, NULL),
		OPTION_FLAG(0, "show-all", &shows_all, NULL),
		OPTION_FLAG(0, "stats", &stats, "only the totals"),
		OPTION_HEAP_STACKS(&sharing.stream.shows_stacks),
		OPTIONS_FORMAT(&output, "table, csv, json or html"),
		OPTION_FLAG(0, "stdio", &stdio, "print it, even on a terminal"),
		OPTION_OUTPUT(&output),
		OPTIONS_ANALYSIS(&analysis),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&c2c_report_command, specs, argc, argv, &operands));
	TRY(format_choose(&output, TABLE_FORMATS | (stats ? 0 : BIT(FORMAT_HTML)), format));
	TRY(option_choose("display", display, displays, &ranked_by));
	sharing.ranked_by = ranked_by;
	sharing.counts_sources = viewer.ignores_symbols = stats;
	if (coalesce)
		TRY(notices_add(
			&viewer.notices, NOTICE_HINT, NULL,
			"--coalesce changes nothing: each offset lists all its threads and code"));
	if (by_node)
		TRY(notices_add(&viewer.notices, NOTICE_HINT,
		                "mem report --sort cacheline,cpu shows the CPUs",
		                "--node-info adds no columns"));
	if (shows_all)
		limit = 0;
	if (line_size & (line_size - 1))
		return error_new(PMUKIT_INVALID, "--line-size %d is not a power of two", line_size);
	sharing.line_size = line_size;
	TRY(viewer_open(&viewer, &analysis, &operands));
	TRY(viewer_open_output(&viewer, output.path));

	bool browses = !stats && viewer_may_browse(&viewer, &output, stdio);

	if (limit == NOT_GIVEN)
		limit = browses || *format == FORMAT_HTML ? LINES_IN_PAGE
		        : *format == FORMAT_TABLE         ? LINES_IN_TEXT
		                                          : 0;
	TRY(sharing_read(&sharing, &viewer.analysis, &viewer.filter, limit, &viewer.notices));
	if (browses && sharing.lines.count) {
		TRY(viewer_start_browsing(&viewer));
		return browse_sharing(&sharing, &viewer.notices, viewer.color);
	}
	TRY(viewer_start_output(&viewer));
	TRY((stats ? sharing_write_totals : sharing_write)(&sharing, &viewer.notices,
	                                                   &viewer.output));
	TRY(viewer_close(&viewer));
	if ((stats || *format != FORMAT_TABLE) && sharing.note)
		print_notice("%s", sharing.note);
	return NULL;
}

const struct command c2c_report_command = {
	.name = "c2c report",
	.summary = "Show the cache lines that threads fight over, and what to change",
	.usage = "c2c report [-i FILE] [OPTIONS]",
	.examples = "  pmukit c2c report\n"
		    "  pmukit c2c report -i server.data --comms worker --limit 3\n"
		    "  pmukit c2c report --line-size 128 --json\n",
	.run = run,
};
