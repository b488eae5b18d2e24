#include "script/script.h"
#include "base/file.h"
#include "output/padded.h"
#include "profile/frames.h"
#include "profile/replay.h"
#include "script/samples.h"
#include <errno.h>

#define WRITE_SIZE ((size_t)64 * 1024) /* What a pipe holds. */

struct script {
	struct analysis *analysis;
	const struct filter *filter;
	int fd;
	struct sample_printer printer;
	struct frame_table filtered_frames;
	struct text out;
	bool has_kept, reader_left;
};

static void script_free(struct script *script)
{
	text_free(&script->out);
	frame_table_free(&script->filtered_frames);
	sample_printer_free(&script->printer);
}

static struct pmukit_error *write_out(struct script *script)
{
	struct pmukit_error *error = text_check(&script->out)
	                                     ?: file_write_all(script->fd, script->out.data,
	                                                       script->out.length, "the output");

	script->reader_left |= error && pmukit_error_errno(error) == EPIPE;
	text_truncate(&script->out, 0);
	return error;
}

static struct pmukit_error *filter_sample(struct script *script, const struct sample *sample,
                                          const struct task_view *task, bool *is_kept)
{
	const struct filter *filter = script->filter;
	struct symbol_store *symbols = script->analysis->symbols;
	uint32_t id;

	*is_kept = filter_keeps_sample(filter, script->analysis->tasks, sample, task);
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
	script->has_kept |= is_kept;

	struct pmukit_error *error =
		is_kept ? script_add_sample(&script->out, &script->printer, sample, task) : NULL;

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
	text_add_name(out, value, 0);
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
		text_add_name(out, *word, 0);
		text_add_char(out, ' ');
	}
	for (size_t i = 0; i < header->events.count; i++) {
		text_add(out, "\n# event : name = ");
		text_add_name(out, analysis->event_names[i], 0);
	}
	text_add(out, "\n# ========\n#\n");
}

static struct pmukit_error *write_when_idle(void *script)
{
	return write_out(script);
}

/* The samples before a fault in the file are still printed. */
static struct pmukit_error *print_samples(struct script *script)
{
	struct pmukit_error *error = analysis_replay_all(
		script->analysis, &(struct replay_visitor){ .sample = print_sample,
	                                                    .idle = write_when_idle,
	                                                    .context = script });

	if (!error)
		return write_out(script);
	pmukit_error_free(write_out(script));
	return error;
}

bool script_needs_symbols(const struct script_settings *settings,
                          const struct recording_header *header)
{
	vector_for_each(event, &header->events) {
		struct event_format format = script_event_format(settings, &(*event)->attr);

		if (format.fields & (SCRIPT_SYMBOL | SCRIPT_SOURCE_LINE | SCRIPT_BRANCH_SYMBOLS) ||
		    (format.shows_stack && recording_needs_unwinding(header)))
			return true;
	}
	return false;
}

struct pmukit_error *script_print(struct analysis *analysis, const struct filter *filter,
                                  const struct script_settings *settings, int fd,
                                  struct notices *notices)
{
	AUTO(script_free)
	struct script script = { .analysis = analysis, .filter = filter, .fd = fd };

	TRY(sample_printer_start(&script.printer, analysis, settings));
	if (settings->with_header)
		add_header(&script.out, analysis);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = print_samples(&script);

	if (!error && !script.has_kept)
		return filter_explain_emptiness(filter, analysis->recording, "sample", notices);
	return script.reader_left ? NULL : TAKE(error);
}
