#include "options.h"
#include "output/escape.h"
#include "output/table.h"
#include "perfdata/attr_text.h"
#include "profile/analysis.h"
#include <inttypes.h>

static const struct table_column event_columns[] = {
	{ .name = "event" },
	{ .name = "type", .kind = COLUMN_INTEGER },
	{ .name = "config", .kind = COLUMN_HEX },
	{ .name = "leader", .kind = COLUMN_INTEGER },
	{ .name = "attr" },
};

struct evlist_view {
	bool verbose, frequency, groups;
};

static void add_name(struct text *line, const struct analysis *analysis, size_t index)
{
	text_add_visible(line, analysis->event_names[index]);
}

/* perf's lines. A group's members share one. */
static struct pmukit_error *print_event(const struct analysis *analysis, size_t index,
                                        const struct evlist_view *view, const char *described)
{
	const struct recording_header *header = analysis->header;
	const struct recorded_event *event = header->events.items[index];
	bool is_member = view->groups && event->leader != index;
	bool has_more = view->groups && index + 1 < header->events.count &&
	                header->events.items[index + 1]->leader == event->leader;
	AUTO_TEXT struct text line = { 0 };

	text_add(&line, has_more && !is_member ? "{" : "");
	add_name(&line, analysis, index);
	if (view->verbose)
		text_printf(&line, ": %s", described);
	else if (view->frequency)
		text_printf(&line, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
		            (uint64_t)event->attr.sample_period);
	text_add(&line, has_more ? "," : is_member ? "}\n" : "\n");
	fputs(text_string(&line), stdout);
	return text_check(&line);
}

static struct pmukit_error *run_evlist(int argc, char **argv, int *status)
{
	AUTO(analysis_free) struct analysis analysis = { 0 };
	AUTO_TABLE struct table table = TABLE(event_columns);
	struct output_options format = { 0 };
	struct evlist_view view = { 0 };
	struct output output = { 0 };
	const char *input = "perf.data";
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING('i', "input", "FILE", &input, "the recording (perf.data); - is standard input"),
		OPTION_FLAG('v', "verbose", &view.verbose, "show what the kernel was asked for"),
		OPTION_FLAG('F', "freq", &view.frequency, "show each frequency or period"),
		OPTION_FLAG('g', "group", &view.groups, "show groups"),
		OPTIONS_FORMAT(&format, "table, csv or json"),
		OPTION_ACCEPTED('f', "force", NULL),
		OPTION_REFUSED(0, "trace-fields", "pmukit script shows a tracepoint's fields"),
		{ 0 },
	};
	// clang-format on

	(void)status;
	TRY(options_parse(&evlist_command, specs, argc, argv, &operands));
	TRY(options_choose_output(&format, &output));
	if (operands.count || (view.groups && (view.verbose || view.frequency)))
		return error_new(PMUKIT_INVALID, operands.count ? "name the recording with -i"
		                                                : "-g goes with neither -v nor -F");
	TRY(analysis_open(&analysis, input, &(struct symbol_options){ 0 }));
	vector_for_each(event, &analysis.header->events) {
		AUTO_TEXT struct text described = { 0 };

		attr_describe(&(*event)->attr, &described);
		TRY(text_check(&described));
		table_add(&table, analysis.event_names[(*event)->index]);
		table_add_uint(&table, (*event)->attr.type);
		table_add_uint(&table, (*event)->attr.config);
		table_add_uint(&table, (*event)->leader);
		table_add(&table, described.data);
		if (output.format == FORMAT_TABLE)
			TRY(print_event(&analysis, (*event)->index, &view, described.data));
	}
	return output.format == FORMAT_TABLE ? NULL : table_write(&table, &output);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "List a recording's events",
	.usage = "evlist [OPTIONS]",
	.examples = "  pmukit evlist -v\n",
	.run = run_evlist,
};
