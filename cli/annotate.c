#include "analysis_options.h"
#include "annotate/functions.h"
#include "browser/browser.h"

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(annotated_functions_free)
	struct annotated_functions functions = { .settings.percent_limit = 1,
		                                 .annotator = { .analysis = &viewer.analysis,
		                                                .notices = &viewer.notices } };
	struct annotate_settings *settings = &functions.settings;
	struct analysis_options analysis = { 0 };
	struct output_options output = { 0 };
	const char *percent_limit = NULL;
	struct operands operands;
	bool stdio = false;
	const struct option_spec specs[] = {
		OPTION_STRING('s', "symbol", "NAME", &settings->symbol,
		              "the function, as the operand is"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &percent_limit,
		              "with no name, the functions that have this much (1)"),
		OPTION_FLAG('n', "show-nr-samples", &settings->shows_samples,
		            "samples in place of percentages"),
		OPTION_FLAG(0, "no-source", &settings->no_source,
		            "leave out the text of the source"),
		OPTION_FLAG(0, "stdio", &stdio, "print it, even on a terminal"),
		OPTIONS_FORMAT(&output, "table, csv or json"),
		OPTION_OUTPUT(&output),
		OPTIONS_ANALYSIS(&analysis),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&annotate_command, specs, argc, argv, &operands));
	if (operands.count > !settings->symbol)
		return error_new(PMUKIT_INVALID,
		                 "unexpected '%s': name one function, and the recording with -i",
		                 operands.words[!settings->symbol]);
	settings->symbol = settings->symbol ?: operands.words[0];
	TRY(parse_percent_limit(percent_limit, &settings->percent_limit));
	TRY(format_choose(&output, TABLE_FORMATS, &viewer.output.format));
	TRY(viewer_open(&viewer, &analysis, &(struct operands){ (char *[]){ NULL }, 0 }));
	TRY(viewer_open_output(&viewer, output.path));
	TRY(annotated_functions_read(&functions, &analysis.symbols, &viewer.filter));
	if (functions.annotations.count && viewer_may_browse(&viewer, &output, stdio)) {
		TRY(viewer_start_browsing(&viewer));
		return browse_annotations(&functions.annotations, &viewer.notices, viewer.color);
	}
	TRY(viewer_start_output(&viewer));
	TRY(annotated_functions_write(&functions, &viewer.output));
	return viewer_close(&viewer);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show what each instruction and line of a function costs",
	.usage = "annotate [OPTIONS] [FUNCTION]",
	.examples = "  pmukit annotate               # the heaviest functions\n"
		    "  pmukit annotate --stdio parse_line\n"
		    "  pmukit annotate -i old.data --json parse_line\n",
	.run = run,
};
