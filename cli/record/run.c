#include "base/clock.h"
#include "command.h"
#include "destination.h"
#include "job.h"
#include "memory/heap_session.h"
#include "record/recorder.h"
#include "workload.h"
#include <inttypes.h>
#include <string.h>

/* The most that a SIGKILL can take with it, and how late the end of a process is noticed. */
#define STEP_MS 100
/* For a workload to act on an interrupt before it is sent SIGTERM. */
#define GRACE_MS 1000

struct run {
	const struct record_job *job;
	struct target target;
	struct supervisor supervisor;
	struct workload workload;
	struct destination destination;
	struct recorder recorder;
};

static void run_free(struct run *run)
{
	recorder_free(&run->recorder);
	destination_free(&run->destination);
	workload_free(&run->workload);
	supervisor_free(&run->supervisor);
	target_free(&run->target);
}

static void show_notices(struct run *run)
{
	vector_for_each(line, &run->recorder.notices.lines)
		if (!run->job->quiet)
			print_notice("%s", *line);
	run->recorder.notices.lines.count = 0;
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
	sigset_t size_limit;

	TRY(target_resolve(&run->target, &settings->target, platform_machine(platform)));
	/* While Ctrl-C still works: a FIFO waits here for its reader. */
	TRY(destination_open(&run->destination, settings->output));
	TRY(supervisor_start(&run->supervisor));
	/* So that `ulimit -f` gives an error, as a full disk does. */
	sigemptyset(&size_limit);
	sigaddset(&size_limit, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &size_limit, NULL);
	run->workload.ends_with_supervisor = true;
	if (run->job->heap)
		TRY(add_environment(&run->job->heap->environment));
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
	TRY(recorder_start(&run->recorder));
	return settings->delay_ms ? NULL : recorder_enable(&run->recorder);
}

static bool is_over(const struct run *run)
{
	return run->supervisor.interruption || (run->job->command && !run->workload.pid) ||
	       (run->target.kind == TARGET_TASKS && !target_is_alive(&run->target));
}

static struct pmukit_error *sample_until(struct run *run, int64_t deadline)
{
	for (int64_t left; !is_over(run) && (left = deadline - now_ms()) > 0;) {
		TRY(recorder_step(&run->recorder, run->supervisor.signal_fd,
		                  (int)MIN(left, STEP_MS)));
		TRY(supervisor_poll(&run->supervisor, &run->workload));
	}
	return NULL;
}

static struct pmukit_error *record(struct run *run)
{
	int delay_ms = run->job->settings.delay_ms;

	TRY(destination_commit(&run->destination));
	if (delay_ms) {
		TRY(sample_until(run, now_ms() + delay_ms));
		if (!is_over(run))
			TRY(recorder_enable(&run->recorder));
	}

	struct pmukit_error *error = sample_until(run, INT64_MAX);

	if (!error)
		error = recorder_finish(&run->recorder);
	if (error && !run->destination.is_stream)
		return error_append(error, "; pmukit report reads the samples written so far");
	return error;
}

static struct pmukit_error *end_workload(struct run *run)
{
	if (run->workload.pid && run->supervisor.interruption) {
		poll(&(struct pollfd){ run->supervisor.signal_fd, POLLIN, 0 }, 1, GRACE_MS);
		TRY(supervisor_poll(&run->supervisor, &run->workload));
	}
	return workload_terminate(&run->workload, &run->supervisor);
}

static void summarise(const struct run *run)
{
	const struct recorder *recorder = &run->recorder;
	uint64_t samples = recorder->intake.totals.samples;

	if (run->workload.signal && !run->supervisor.interruption &&
	    run->workload.signal != SIGTERM)
		print_notice("%s: %s", run->job->command[0], strsignal(run->workload.signal));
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
		           .destination.fd = -1 };
	struct pmukit_error *error = prepare(&run, platform);

	show_notices(&run);
	TRY(error);
	if (job->command) {
		TRY(workload_release(&run.workload));

		int number = workload_await_exec(&run.workload);

		if (number) {
			print_notice("cannot run %s: %s", job->command[0], strerror(number));
			TRY(workload_terminate(&run.workload, &run.supervisor));
			*status = workload_exec_status(number);
			return NULL;
		}
	}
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
	show_notices(&run);
	*status = is_cut_short ? EXIT_DONE : run.workload.status;
	if (!job->quiet)
		summarise(&run);
	return NULL;
}
