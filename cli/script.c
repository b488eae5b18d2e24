#include "script/script.h"
#include "analysis_options.h"
#include "as_perf.h"
#include "base/scan.h"
#include "script/counts.h"
#include <limits.h>

/* "[TYPE:]LIST" */
static struct pmukit_error *parse_fields(struct field_choice *choice, const char *word)
{
	/* In the order of PERF_TYPE_*. */
	static const char *const types[] = { "hw", "sw", "trace", "cache", "raw", "break", NULL };
	const char *colon = strchr(word, ':');
	AUTO_FREE char *prefix = NULL;
	int type = EVERY_EVENT_TYPE;

	if (colon)
		TRY_ALLOC(prefix = strndup(word, colon - word));
	TRY(option_choose("fields TYPE:", prefix, types, &type));
	return field_choice_parse(choice, type, colon ? colon + 1 : word);
}

/* BOLT asks every recording for addresses, and goes on only if it is refused in these words. */
static struct pmukit_error *check_fields(const struct field_choice *choice,
                                         const struct recording_header *header)
{
	struct pmukit_error *error = field_choice_check(choice, header);

	if (error && is_called_perf() && choice->types[PERF_TYPE_MAX].added & SCRIPT_ADDRESS &&
	    !recording_samples(header, PERF_SAMPLE_ADDR))
		return error_append(error, "\nSamples for 'any' event do not have ADDR attribute "
		                           "set. Cannot print 'addr' field.");
	return error;
}

static struct pmukit_error *run_script(int argc, char **argv, int *status)
{
	struct analysis_options options = { 0 };
	struct output_options output = { 0 };
	struct script_settings settings = { .most_frames = INT_MAX,
		                            .is_like_perf = is_called_perf() };
	AUTO_VECTOR struct string_vector field_lists = { 0 };
	const struct option_spec specs[] = {
		OPTION_LIST('F', "fields", "LIST", &field_lists,
		            "the fields to print, or +field and -field"),
		OPTION_FLAG(0, "ns", &settings.nanoseconds, "print times to the nanosecond"),
		OPTION_FLAG(0, "reltime", &settings.since_first,
		            "print times since the first line"),
		OPTION_FLAG(0, "deltatime", &settings.since_previous, "or since the line before"),
		OPTION_FLAG(0, "header", &settings.with_header, "first describe the recording"),
		OPTION_FLAG(0, "header-only", &settings.only_header, NULL),
		OPTION_FLAG(0, "full-source-path", &settings.whole_paths, NULL),
		OPTION_FLAG('G', "hide-call-graph", &settings.hide_stacks,
		            "one line a sample, with no stack"),
		OPTION_NUMBER(0, "max-stack", "N", &settings.most_frames, 0, INT_MAX,
		              "only the innermost N frames"),
		OPTION_FLAG(0, "inline", &settings.all_inlined,
		            "show inlined calls in every stack, not only in DWARF ones"),
		OPTION_FLAG(0, "no-inline", &settings.no_inlined, "show no inlined calls"),
		OPTION_FLAG(0, "show-task-events", &settings.with_tasks,
		            "also each fork, exit and change of name"),
		OPTION_FLAG(0, "show-mmap-events", &settings.with_mappings,
		            "also each mapping of memory"),
		OPTION_FLAG(0, "show-switch-events", &settings.with_switches,
		            "also each recorded context switch"),
		OPTION_FLAG(0, "show-lost-events", &settings.with_losses, NULL),
		OPTION_FLAG(0, "show-cgroup-events", &settings.with_cgroups, NULL),
		OPTION_FLAG('D', "dump-raw-trace", &settings.dumps_records,
		            "also every record's bytes and fields"),
		OPTIONS_FORMAT(&output, "text (perf's), csv or json (an object a line)"),
		OPTION_OUTPUT(&output),
		OPTIONS_ANALYSIS(&options),
		{ 0 },
	};
	AUTO(viewer_free) struct viewer viewer = { 0 };
	struct operands operands;

	(void)status;
	TRY(options_parse(&script_command, specs, argc, argv, &operands));
	if (operands.count && is_called_perf())
		return error_new(PMUKIT_UNSUPPORTED,
		                 "perf's scripts are not supported; pipe script --json to your "
		                 "program, and name a recording with -i");
	settings.with_header |= settings.only_header;
	vector_for_each(list, &field_lists)
		TRY(parse_fields(&settings.fields, *list));
	if (output.format && name_equal(output.format, "text"))
		output.format = format_name(FORMAT_TABLE);
	TRY(format_choose(&output, TABLE_FORMATS, &viewer.output.format));
	if (settings.since_first + settings.since_previous > (viewer.output.format == FORMAT_TABLE))
		return error_new(PMUKIT_INVALID,
		                 "give one of --reltime and --deltatime, and only for text");
	TRY(viewer_open(&viewer, &options, &operands));
	TRY(viewer_open_output(&viewer, output.path));
	if (recording_has_counts(viewer.analysis.recording) && !field_lists.count)
		return viewer_start_output(&viewer)
		               ?: script_print_counts(&viewer.analysis, &viewer.output)
		                          ?: viewer_close(&viewer);
	TRY(check_fields(&settings.fields, viewer.analysis.header));
	viewer.ignores_symbols = !script_needs_symbols(&settings, viewer.analysis.header) &&
	                         !filter_has_places(&viewer.filter);
	TRY(viewer_start_output(&viewer));
	TRY(script_print(&viewer.analysis, &viewer.filter, &settings, &viewer.output,
	                 &viewer.notices));
	return viewer_close(&viewer);
}

const struct command script_command = {
	.name = "script",
	.summary = "Print each sample of a recording, as perf script does",
	.usage = "script [OPTIONS] [FILE]",
	.examples =
		"  pmukit script | stackcollapse-perf.pl | flamegraph.pl > flame.svg\n"
		"  pmukit script -F +pid > profile.txt    # for Firefox Profiler or speedscope\n"
		"  pmukit script -G -F comm,pid,tid,cpu,time,period,event,ip,sym,symoff,dso\n"
		"  pmukit script -F +srcline,+addr,+weight,+uregs\n"
		"  pmukit script -F sw:ip,sym -F trace:time,event,trace\n"
		"  pmukit script -F brstack               # or brstacksym\n"
		"  pmukit script --show-task-events --show-mmap-events\n"
		"  pmukit script --json | jq .fields.prev_comm\n",
	.run = run_script,
};
