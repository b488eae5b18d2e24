#include "base/clock.h"
#include "command.h"
#include "count/trial.h"
#include "embed/embed.h"
#include "heap/session.h"
#include "job.h"
#include "record/flight.h"
#include "run/control.h"
#include <inttypes.h>
#include <string.h>

/* The most that a SIGKILL can take with it, and how late the end of a process is noticed. */
#define STEP_MS 100

struct run {
	const struct record_job *job;
	struct target target;
	struct supervisor supervisor;
	struct workload workload;
	struct destination destination;
	struct recorder recorder;
	struct flight flight; /* Its recorder is NULL for one plain file. */
	struct control control;
	bool is_over;
};

static void run_free(struct run *run)
{
	flight_free(&run->flight);
	control_free(&run->control);
	recorder_free(&run->recorder);
	destination_free(&run->destination);
	workload_free(&run->workload);
	supervisor_free(&run->supervisor);
	target_free(&run->target);
}

static void show_notices(struct run *run)
{
	vector_for_each(notice, &run->recorder.notices)
		if (!run->job->quiet)
			print_notice("%s", notice->line);
	notices_free(&run->recorder.notices);
}

static int64_t now_ms(void)
{
	return (int64_t)(monotonic_time() / MILLISECOND);
}

/* The workload inherits it from this process, which starts nothing else. */
static struct pmukit_error *add_environment(const struct string_vector *entries)
{
	vector_for_each(entry, entries) {
		AUTO_FREE char *name = strndup(*entry, strcspn(*entry, "="));

		if (!name || setenv(name, *entry + strlen(name) + 1, true) != 0)
			return error_no_memory();
	}
	return NULL;
}

static struct pmukit_error *prepare(struct run *run, struct platform *platform)
{
	const struct record_settings *settings = &run->job->settings;

	if (trial_is_killed_by_seccomp())
		return error_new(PMUKIT_DENIED, "cannot record: " SECCOMP_KILLS);
	TRY(target_resolve(&run->target, &settings->target, platform_machine(platform)));
	/* While Ctrl-C still works: a FIFO waits here for its reader. */
	TRY(destination_open(&run->destination, settings->output));
	if (settings->embeds && run->destination.is_stream)
		return error_new(
			PMUKIT_INVALID,
			"--embed needs a file; pipe a stream to 'pmukit embed -i - -o FILE'");
	if (settings->control)
		TRY(control_open(&run->control, settings->control, print_notice));
	run->supervisor.takes_requests = is_flight_recording(settings);
	run->supervisor.notify = run->job->quiet ? NULL : print_notice;
	TRY(supervisor_start(&run->supervisor));
	TRY(destination_create_draft(&run->destination, settings->output));
	if (run->job->heap) {
		TRY(add_environment(&run->job->heap->environment));
		run->job->heap->events = &run->recorder.samplers.events;
	}
	if (run->job->command)
		TRY(workload_hold(&run->workload, &run->supervisor, run->job->command));
	run->target.workload_pid = run->workload.pid;
	run->recorder.settings = settings;
	run->recorder.target = &run->target;
	run->recorder.writer.fd = run->destination.fd;
	run->recorder.writer.name =
		strcmp(settings->output, "-") == 0 ? "standard output" : settings->output;
	run->recorder.writer.is_stream = run->destination.is_stream;
	run->recorder.writer.compression_level = settings->compression_level;
	TRY(recorder_open(&run->recorder, platform));
	if (is_flight_recording(settings)) {
		run->flight = (struct flight){ &run->recorder, .destination = &run->destination };
		TRY(flight_start(&run->flight));
	}
	TRY(recorder_start(&run->recorder));
	/* Not sooner: the description of existing processes has our own mapping of the spool. */
	if (run->job->heap) {
		run->recorder.intake.see_records = heap_session_observe;
		run->recorder.intake.context = run->job->heap;
	}
	return supervisor_poll(&run->supervisor, &run->workload);
}

static struct pmukit_error *step_flight(struct run *run, bool is_requested)
{
	if (!run->flight.recorder)
		return NULL;
	TRY(flight_step(&run->flight, is_requested));
	show_notices(run);
	return NULL;
}

static struct pmukit_error *obey_control(struct run *run)
{
	struct pollfd control = { run->control.fd, POLLIN, 0 };
	enum control_command command = CONTROL_NONE;

	for (size_t i = 0; !command && i < sizeof(run->control.line) && run->control.fd >= 0 &&
	                   poll(&control, 1, 0) > 0;
	     i++)
		command = control_receive(&run->control);
	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
		TRY(recorder_switch(&run->recorder, command == CONTROL_ENABLE));
	if (command == CONTROL_SNAPSHOT && !run->flight.recorder)
		print_notice("--control: a snapshot needs --overwrite or --switch-output");
	if (command == CONTROL_SNAPSHOT)
		TRY(step_flight(run, true));
	run->is_over |= command == CONTROL_STOP;
	if (command)
		control_acknowledge(&run->control);
	return NULL;
}

static struct pmukit_error *step(struct run *run, int timeout_ms)
{
	bool is_alive = true;

	if (run->job->heap)
		timeout_ms = MIN(timeout_ms, heap_session_step_ms(run->job->heap));
	run->recorder.control_fd = run->control.fd;
	TRY(recorder_step(&run->recorder, run->supervisor.signal_fd, timeout_ms));
	if (run->job->heap)
		TRY(heap_session_step(run->job->heap));
	TRY(supervisor_poll(&run->supervisor, &run->workload));
	if (run->target.kind == TARGET_TASKS)
		TRY(target_is_alive(&run->target, &is_alive));
	run->is_over = !is_alive || run->supervisor.interruption ||
	               (run->job->command && !run->workload.pid);
	TRY(step_flight(run, run->supervisor.has_request));
	run->supervisor.has_request = false;
	return obey_control(run);
}

static struct pmukit_error *sample_until(struct run *run, int64_t deadline)
{
	for (int64_t left; !run->is_over && (left = deadline - now_ms()) > 0;)
		TRY(step(run, (int)MIN(left, STEP_MS)));
	return NULL;
}

static struct pmukit_error *sample(struct run *run)
{
	int delay_ms = run->job->settings.delay_ms;

	TRY(sample_until(run, now_ms() + delay_ms));
	if (delay_ms > 0 && !run->is_over)
		TRY(recorder_enable(&run->recorder));
	TRY(sample_until(run, INT64_MAX));
	if (run->flight.recorder)
		return flight_finish(&run->flight);
	TRY(recorder_finish(&run->recorder));
	return destination_close(&run->destination, run->recorder.writer.name);
}

static struct pmukit_error *record(struct run *run)
{
	bool has_file = !run->job->settings.overwrite.is_set;

	if (has_file)
		TRY(destination_commit(&run->destination));

	struct pmukit_error *error = sample(run);
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *heap_error = run->job->heap ? heap_session_stop(run->job->heap) : NULL;

	error = error ?: TAKE(heap_error);
	if (error && has_file && !run->destination.is_stream)
		return error_append(error, "; pmukit report reads the samples written so far");
	return error;
}

/* `*status` stays 0 if the recording may go ahead. */
static struct pmukit_error *launch(struct run *run, int *status)
{
	const struct record_job *job = run->job;

	if (run->supervisor.interruption) {
		*status = supervisor_report_early_stop(&run->supervisor);
		return NULL;
	}
	if (!job->settings.delay_ms)
		TRY(recorder_enable(&run->recorder));
	if (!job->command)
		return NULL;
	TRY(workload_release(&run->workload));

	int number = workload_await_exec(&run->workload);

	if (number) {
		print_notice("cannot run %s: %s", job->command[0], strerror(number));
		*status = workload_exec_status(number);
	}
	return NULL;
}

static struct pmukit_error *end_workload(struct run *run)
{
	if (run->supervisor.interruption && !run->workload.was_sent_sigterm)
		TRY(workload_await_end(&run->workload, &run->supervisor));
	return workload_terminate(&run->workload, &run->supervisor);
}

static struct pmukit_error *embed(struct recorder *recorder)
{
	AUTO(embed_result_free) struct embed_result result = { 0 };
	struct symbol_options options = { .build_id_dir = recorder->cache.folder.data };
	struct pmukit_error *error = embed_in_place(recorder->settings->output, &options, &result);

	if (error)
		return error_append(error, "; the recording is whole, but has no names embedded");
	recorder->writer.size += result.added_bytes;
	/* The recorder has told of its losses already. */
	vector_for_each(notice, &result.notices)
		if (notice->kind != NOTICE_LOST_DATA)
			TRY(notices_add(&recorder->notices, notice->kind, notice->fix, "%s",
			                notice->cause));
	return NULL;
}

static void summarise(const struct run *run)
{
	const struct recorder *recorder = &run->recorder;
	uint64_t samples = recorder->intake.totals.samples;

	if (run->workload.signal && !run->supervisor.interruption &&
	    run->workload.signal != SIGTERM)
		print_notice("%s: %s", run->job->command[0], strsignal(run->workload.signal));
	if (run->flight.recorder)
		return;
	print_notice("wrote %" PRIu64 " sample%s to %s (%.3f MB)", samples, samples == 1 ? "" : "s",
	             recorder->writer.name, (double)recorder->writer.size / 1e6);
}

struct pmukit_error *record_job_run(const struct record_job *job, struct platform *platform,
                                    int *status)
{
	AUTO(run_free)
	struct run run = { .job = job,
		           .supervisor = SUPERVISOR_INIT,
		           .workload = WORKLOAD_INIT,
		           .control = CONTROL_INIT,
		           .destination = DESTINATION_INIT };
	struct pmukit_error *error = prepare(&run, platform);

	show_notices(&run);
	TRY(error);
	TRY(launch(&run, status));
	if (*status)
		return NULL;
	error = record(&run);

	/* The tasks that it was timing have ended, which is no failure of the workload's. */
	bool is_cut_short = run.workload.pid && !run.supervisor.interruption;

	show_notices(&run);
	if (error) {
		pmukit_error_free(end_workload(&run));
		return error;
	}
	TRY(end_workload(&run));
	if (job->heap)
		TRY(heap_session_finish(job->heap, &run.recorder.notices));
	if (job->settings.embeds)
		TRY(embed(&run.recorder));
	show_notices(&run);
	*status = is_cut_short ? EXIT_DONE : run.workload.status;
	if (!job->quiet)
		summarise(&run);
	return NULL;
}
