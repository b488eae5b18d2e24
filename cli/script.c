#include "analysis_options.h"
#include "base/file.h"
#include "profile/frames.h"
#include "profile/replay.h"
#include "script/columns.h"
#include "script/samples.h"
#include <errno.h>
#include <limits.h>

#define WRITE_SIZE ((size_t)64 * 1024) /* What a pipe holds. */

struct script {
	struct reading reading;
	struct sample_printer printer;
	struct frame_table filtered_frames;
	struct text out;
	bool reader_left;
};

static void script_free(struct script *script)
{
	text_free(&script->out);
	frame_table_free(&script->filtered_frames);
	sample_printer_free(&script->printer);
	reading_free(&script->reading);
}

static struct pmukit_error *write_out(struct script *script)
{
	struct pmukit_error *error = text_check(&script->out)
	                                     ?: file_write_all(STDOUT_FILENO, script->out.data,
	                                                       script->out.length, "the output");

	script->reader_left |= error && pmukit_error_errno(error) == EPIPE;
	text_truncate(&script->out, 0);
	return error;
}

static struct pmukit_error *filter_sample(struct script *script, const struct sample *sample,
                                          const struct task_view *task, bool *is_kept)
{
	const struct filter *filter = &script->reading.filter;
	struct symbol_store *symbols = script->reading.analysis.symbols;
	char buffer[COMM_BUFFER_SIZE];
	uint32_t id;

	*is_kept = filter_keeps_time(filter, sample->time) &&
	           filter_keeps_cpu(filter, sample->cpu) &&
	           filter_keeps_thread(filter, task_comm(task, buffer), sample->pid, sample->tid);
	if (!*is_kept || !filter_has_places(filter))
		return NULL;
	TRY(frame_of(&script->filtered_frames, symbols, task, sample->cpumode, sample->ip, &id));

	const struct frame *frame = &script->filtered_frames.frames.items[id];

	*is_kept = filter_keeps_place(filter, symbols, frame->binary, frame->location.symbol);
	return NULL;
}

static struct pmukit_error *print_sample(void *context, const struct sample *sample,
                                         const struct task_view *task)
{
	struct script *script = context;
	size_t whole = script->out.length;
	bool is_kept;

	TRY(filter_sample(script, sample, task, &is_kept));

	struct pmukit_error *error =
		is_kept ? add_sample(&script->out, &script->printer, sample, task) : NULL;

	if (error) {
		text_truncate(&script->out, whole);
		return error;
	}
	return script->out.length >= WRITE_SIZE ? write_out(script) : NULL;
}

static void add_header_line(struct text *out, const char *label, const char *value)
{
	if (!*value)
		return;
	text_printf(out, "# %s : ", label);
	add_name(out, value, 0);
	text_add_char(out, '\n');
}

/* With perf's labels: FlameGraph and Firefox Profiler look for some of them. */
static void add_header(struct text *out, const struct analysis *analysis)
{
	const struct recording_header *header = analysis->header;

	text_add(out, "# ========\n");
	add_header_line(out, "hostname", header->hostname);
	add_header_line(out, "os release", header->os_release);
	add_header_line(out, "perf version", header->recorder_version);
	add_header_line(out, "arch", header->machine);
	if (header->cpus_online)
		text_printf(out, "# nrcpus online : %u\n", header->cpus_online);
	add_header_line(out, "cpudesc", header->cpu_description);
	add_header_line(out, "cpuid", header->cpu_id);
	text_add(out, "# cmdline : ");
	vector_for_each(word, &header->command_line) {
		add_name(out, *word, 0);
		text_add_char(out, ' ');
	}
	for (size_t i = 0; i < header->events.count; i++) {
		text_add(out, "\n# event : name = ");
		add_name(out, analysis->event_names[i], 0);
	}
	text_add(out, "\n# ========\n#\n");
}

/* The samples before a fault in the file are still printed. */
static struct pmukit_error *print_samples(struct script *script)
{
	struct pmukit_error *error =
		analysis_replay(&script->reading.analysis, print_sample, script);

	if (!error)
		return write_out(script);
	pmukit_error_free(write_out(script));
	return error;
}

static bool needs_symbols(const struct script *script)
{
	vector_for_each(format, &script->printer.events)
		if (format->fields & (FIELD_SYMBOL | FIELD_SOURCE_LINE | FIELD_BRANCH_SYMBOLS) ||
		    (format->shows_stack &&
		     recording_needs_unwinding(script->reading.analysis.header)))
			return true;
	return filter_has_places(&script->reading.filter);
}

static struct pmukit_error *run_script(int argc, char **argv, int *status)
{
	struct analysis_options options = { 0 };
	struct script_settings settings = { .most_frames = INT_MAX };
	AUTO_VECTOR struct string_vector field_lists = { 0 };
	bool with_header = false;
	const struct option_spec specs[] = {
		OPTION_LIST('F', "fields", "LIST", &field_lists,
		            "the fields to print, or +field and -field"),
		OPTION_FLAG(0, "ns", &settings.nanoseconds, "print times to the nanosecond"),
		OPTION_FLAG(0, "header", &with_header, "first describe the recording"),
		OPTION_FLAG('G', "hide-call-graph", &settings.hide_stacks,
		            "one line a sample, with no stack"),
		OPTION_NUMBER(0, "max-stack", "N", &settings.most_frames, 0, INT_MAX,
		              "only the innermost N frames"),
		OPTION_FLAG(0, "inline", &settings.all_inlined,
		            "show inlined calls in every stack, not only in DWARF ones"),
		OPTION_FLAG(0, "no-inline", &settings.no_inlined, "show no inlined calls"),
		OPTIONS_ANALYSIS(&options),
		{ 0 },
	};
	AUTO(script_free) struct script script = { 0 };
	struct analysis *analysis = &script.reading.analysis;
	struct operands operands;

	(void)status;
	TRY(options_parse(&script_command, specs, argc, argv, &operands));
	vector_for_each(list, &field_lists)
		TRY(field_choice_parse(&settings.fields, *list));
	TRY(reading_open(&script.reading, &options, &operands));
	TRY(field_choice_check(&settings.fields, analysis->header));
	TRY(sample_printer_start(&script.printer, analysis, &settings));
	script.reading.ignores_symbols = !needs_symbols(&script);
	TRY(reading_start_output(&script.reading));
	if (with_header)
		add_header(&script.out, analysis);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = print_samples(&script);

	if (error && !script.reader_left)
		return TAKE(error);
	reading_finish(&script.reading);
	return NULL;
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
		"  pmukit script -F brstack               # or brstacksym\n",
	.run = run_script,
};
