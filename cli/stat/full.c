#include "as_perf.h"
#include "record/uprobes.h"
#include "stat/printer.h"
#include "stat/run.h"
#include "statdata/count_recorder.h"
#include "statdata/count_replay.h"

static struct pmukit_error *record_counts(struct stat_settings *settings, char **argv, int *status)
{
	AUTO(count_recorder_free) struct count_recorder recorder = COUNT_RECORDER_INIT;
	AUTO_VECTOR struct string_vector words = { 0 };

	TRY(vector_push(&words, "pmukit"));
	for (; *argv; argv++)
		TRY(vector_push(&words, *argv));
	recorder.command_line = words;
	recorder.path = settings->data_path;
	TRY(count_recorder_open(&recorder, &settings->job));
	/* The reader of a pipe prints them. */
	settings->quiet |= recorder.destination.is_stream && !strcmp(recorder.path, "-");
	TRY(stat_count(settings, status));
	return count_recorder_close(&recorder);
}

static struct pmukit_error *report_counts(struct stat_settings *settings)
{
	AUTO(count_replay_free) struct count_replay replay = { 0 };
	AUTO(printer_free)
	struct printer printer = { .settings = settings, .measurement = &replay.measurement };
	AUTO_VECTOR VECTOR(char *) title = { 0 };

	TRY(count_replay_open(&replay, settings->data_path, &settings->measure));

	const struct recording_header *header = replay.analysis.header;

	if (!header->is_pipe_format || !is_called_perf())
		vector_for_each(word, &header->command_line)
			TRY(vector_push(&title, (char *)*word));
	if (!title.count)
		TRY(vector_push(&title, header->is_pipe_format ? "pipe" : (char *)header->path));
	TRY(vector_push(&title, NULL));
	settings->job.command = title.items;
	TRY(printer_open(&printer));
	for (;;) {
		AUTO(results_free) struct results results = { 0 };

		TRY(count_replay_next(&replay, &results));
		if (!results.elapsed.count)
			break;
		TRY(printer_print(&printer, &results));
	}
	TRY(printer_close(&printer));
	notices_print(recording_notices(replay.analysis.recording), stderr);
	return NULL;
}

struct pmukit_error *stat_run_full(struct stat_settings *settings, char **argv, int *status)
{
	AUTO(uprobes_free) struct uprobes probes = { 0 };

	if (settings->action == STAT_REPORT)
		return stat_report_parse(settings, argv) ?: report_counts(settings);
	TRY(uprobes_define(&probes, &settings->measure.events, &settings->measure.target));
	return settings->action == STAT_RECORD ? record_counts(settings, argv, status)
	                                       : stat_count(settings, status);
}
