#include "script/script.h"
#include "base/file.h"
#include "output/flush.h"
#include "output/padded.h"
#include "profile/frames.h"
#include "profile/replay.h"
#include "script/dump.h"
#include "script/rows.h"
#include <errno.h>
#include <stdio_ext.h>

#define WRITE_SIZE ((size_t)64 * 1024) /* What a pipe holds. */
#define ADDRESS_BATCH 128

struct script {
	struct analysis *analysis;
	const struct filter *filter;
	const struct output *output;
	struct sample_printer printer;
	struct text out;         /* For perf's text. */
	struct sample_rows rows; /* For the other formats. */
	struct frame_table filtered_frames;
	struct task_cache changed_tasks;
	bool has_kept, reader_left;
};

static void script_free(struct script *script)
{
	text_free(&script->out);
	sample_rows_free(&script->rows);
	frame_table_free(&script->filtered_frames);
	sample_printer_free(&script->printer);
}

static bool is_text(const struct script *script)
{
	return script->output->format == FORMAT_TABLE;
}

static struct pmukit_error *write_out(void *context)
{
	struct script *script = context;
	const char *name = script->output->path ?: "the output";
	FILE *stream = script->output->stream;

	TRY(address_texts_insert(&script->printer.texts, &script->out));

	struct pmukit_error *error =
		is_text(script) ? text_check(&script->out)
	                                  ?: file_write_all(fileno(stream), script->out.data,
	                                                    script->out.length, name)
				: output_flush(stream, name);

	script->reader_left |= error && pmukit_error_errno(error) == EPIPE;
	text_truncate(&script->out, 0);
	return error;
}

static struct pmukit_error *write_if_due(struct script *script)
{
	if (script->printer.texts.awaited.count >= ADDRESS_BATCH)
		TRY(address_texts_insert(&script->printer.texts, &script->out));

	bool is_due = is_text(script) ? script->out.length >= WRITE_SIZE
	                              : ferror_unlocked(script->output->stream);

	return is_due ? write_out(script) : NULL;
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

static struct pmukit_error *print_dump(void *context, const struct window *window,
                                       const uint8_t *record)
{
	struct script *script = context;

	return dump_record(&script->out, script->analysis, window, record) ?: write_if_due(script);
}

static struct pmukit_error *print_sample(void *context, const struct sample *sample,
                                         const struct task_view *task)
{
	struct script *script = context;
	bool is_kept;

	if (script->printer.settings->dumps_records)
		dump_sample_origin(&script->out, sample, task);

	size_t whole = script->out.length;

	TRY(filter_sample(script, sample, task, &is_kept));
	if (!is_kept)
		return NULL;
	script->has_kept = true;

	struct pmukit_error *error =
		is_text(script) ? script_add_sample(&script->out, &script->printer, sample, task)
				: sample_rows_write(&script->rows, sample, task);

	if (error)
		address_texts_truncate(&script->printer.texts, &script->out, whole);
	return error ?: write_if_due(script);
}

/* Such a record has no address or cgroup to filter by. */
static bool keeps_origin(const struct filter *filter, const struct sample *sample,
                         const struct task_view *task)
{
	char buffer[COMM_BUFFER_SIZE];

	return filter_keeps_time(filter, sample->time) && filter_keeps_cpu(filter, sample->cpu) &&
	       filter_keeps_thread(filter, task_comm(task, buffer), task->pid, task->tid);
}

static struct pmukit_error *print_record(void *context, const struct replayed_record *record,
                                         const struct task_view *task)
{
	struct script *script = context;
	const struct sample_id *origin = &record->origin;
	struct task_event event = { .name = task_event_name(script->printer.settings,
		                                            record->header.type),
		                    .record = record,
		                    .task = task };

	if (!event.name)
		return NULL;
	if (record->change.kind != TASK_OTHER && record->change.kind != TASK_CGROUP)
		event.task = tasks_view(script->analysis->tasks, &script->changed_tasks,
		                        record->change.pid, record->change.tid, task->time);
	event.origin =
		(struct sample){ .event =
		                         origin->event ?: script->analysis->header->events.items[0],
		                 .time = origin->time,
		                 .cpu = origin->cpu,
		                 .misc = record->header.misc,
		                 .pid = origin->tid == NO_ID ? event.task->pid : origin->pid,
		                 .tid = origin->tid == NO_ID ? event.task->tid : origin->tid };
	if (!keeps_origin(script->filter, &event.origin, event.task))
		return NULL;
	script->has_kept = true;
	TRY(is_text(script) ? script_add_task_event(&script->out, &script->printer, &event)
	                    : sample_rows_write_event(&script->rows, &event));
	return write_if_due(script);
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

/* The samples before a fault in the file are still printed. */
static struct pmukit_error *print_samples(struct script *script)
{
	struct replay_visitor visitor = {
		.sample = print_sample,
		.record = script_shows_task_events(script->printer.settings) ? print_record : NULL,
		.bytes = script->printer.settings->dumps_records ? print_dump : NULL,
		.idle = write_out,
		.context = script,
		.retires_tasks = true,
	};
	struct pmukit_error *error = analysis_replay_all(script->analysis, &visitor);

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

		if (format.fields & (SCRIPT_SYMBOL | SCRIPT_SOURCE_LINE | SCRIPT_SOURCE_TEXT |
		                     SCRIPT_BRANCH_SYMBOLS) ||
		    (format.shows_stack && recording_needs_unwinding(header)))
			return true;
	}
	return false;
}

static struct pmukit_error *explain_absences(const struct script *script, struct notices *notices)
{
	const uint64_t *records = recording_totals(script->analysis->recording)->records;

	if (script->printer.settings->with_switches && !records[PERF_RECORD_SWITCH] &&
	    !records[PERF_RECORD_SWITCH_CPU_WIDE])
		TRY(notices_add(notices, NOTICE_HINT, "record with --switch-events",
		                "%s has no context switches", script->analysis->header->path));
	return script->has_kept
	               ? NULL
	               : filter_explain_emptiness(script->filter, script->analysis->recording,
	                                          "sample", notices);
}

struct pmukit_error *script_print(struct analysis *analysis, const struct filter *filter,
                                  const struct script_settings *settings,
                                  const struct output *output, struct notices *notices)
{
	AUTO(script_free)
	struct script script = { .analysis = analysis, .filter = filter, .output = output };

	if ((settings->with_header || settings->dumps_records) && !is_text(&script))
		return error_new(PMUKIT_INVALID, "%s is for text, not for %s",
		                 settings->with_header ? "--header" : "-D",
		                 format_name(output->format));
	TRY(sample_printer_start(&script.printer, analysis, settings));
	if (!is_text(&script))
		TRY(sample_rows_start(&script.rows, &script.printer, output));
	if (settings->with_header)
		add_header(&script.out, analysis);
	if (settings->only_header)
		return write_out(&script);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = print_samples(&script);

	if (script.reader_left) {
		/* What is still buffered would fail again when the stream is closed. */
		__fpurge(output->stream);
		clearerr(output->stream);
		return NULL;
	}
	return error ? TAKE(error) : explain_absences(&script, notices);
}
