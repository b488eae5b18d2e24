#include "layout/layout.h"
#include "analysis_options.h"
#include "base/scan.h"

#define TYPES_IN_TEXT 3
#define NOT_GIVEN (-1)

extern const struct command mem_layout_command;

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(viewer_free) struct viewer viewer = { 0 };
	AUTO(layouts_free) struct layouts layouts = { 0 };
	struct analysis_options analysis = { 0 };
	struct output_options output = { 0 };
	struct operands operands;
	int limit = NOT_GIVEN;
	const struct option_spec specs[] = {
		OPTION_STRING('t', "type", "NAME", &layouts.only_type, "only this struct or class"),
		OPTION_NUMBER('n', "limit", "N", &limit, 0, INT32_MAX,
		              "show N types; 0 is all (3 in a table, otherwise all)"),
		OPTIONS_FORMAT(&output, "table, csv or json"),
		OPTION_OUTPUT(&output),
		OPTIONS_ANALYSIS(&analysis),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&mem_layout_command, specs, argc, argv, &operands));
	TRY(format_choose(&output, TABLE_FORMATS, &viewer.output.format));
	if (limit == NOT_GIVEN)
		limit = viewer.output.format == FORMAT_TABLE ? TYPES_IN_TEXT : 0;
	if (layouts.only_type)
		layouts.only_type = skip_prefix(layouts.only_type, "struct ") ?: layouts.only_type;
	TRY(viewer_open(&viewer, &analysis, &operands));
	TRY(viewer_open_output(&viewer, output.path));
	TRY(layouts_read(&layouts, &viewer.analysis, &viewer.filter, limit, &viewer.notices));
	TRY(viewer_start_output(&viewer));
	TRY(layouts_write(&layouts, &viewer.notices, &viewer.output));
	return viewer_close(&viewer);
}

const struct command mem_layout_command = {
	.name = "mem layout",
	.summary = "Show the hottest structs' holes, lines and heat, and a better order",
	.usage = "mem layout [-i FILE] [OPTIONS]",
	.examples = "  pmukit mem layout\n"
		    "  pmukit mem layout --type node --json\n",
	.run = run,
};
