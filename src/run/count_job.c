#include "run/count_job.h"

#include "base/clock.h"
#include "count/open.h"
#include "count/trial.h"
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#define NEVER UINT64_MAX
#define PERF_FAILURE 255
/* Nothing signals the end of a thread that is not our child. */
#define TASK_CHECK_PERIOD (50 * MILLISECOND)
#define TEND_PERIOD (10 * MILLISECOND)

/* Times are nanoseconds of the monotonic clock. */
struct run {
	struct count_job *job;
	const struct count_job_options *options;
	struct target *target;
	struct workload workload;
	struct pass *pass;
	uint64_t start, enable_at, interval_at, timeout_at, task_check_at, tend_at;
	bool finished, stopped;
	int intervals;
};

struct pmukit_error *count_job_plan(struct count_job *job, struct measure_options *options)
{
	if (job->options.simulated_regions && !job->options.simulates)
		return error_new(PMUKIT_INVALID,
		                 "--regions confines simulated counts: add --simulate");
	if (job->options.simulates) {
		TRY(simulator_open(&job->simulator, job->options.simulated_regions));
		options->backend = &job->simulator.backend;
	} else if (trial_is_killed_by_seccomp()) {
		options->backend = &forbidden_backend;
	}
	options->runs_command = true;
	return measurement_plan(&job->measurement, options);
}

void count_job_free(struct count_job *job)
{
	results_free(&job->summary);
	vector_free(&job->run_times);
	region_inbox_free(&job->regions);
	control_free(&job->control);
	supervisor_free(&job->supervisor);
	measurement_free(&job->measurement);
	simulator_free(&job->simulator);
}

static void run_free(struct run *run)
{
	counter_set_close(&run->pass->counters);
	/* Only a failure leaves it running, and that is the one to report. */
	if (run->workload.is_released)
		pmukit_error_free(workload_terminate(&run->workload, &run->job->supervisor));
	workload_free(&run->workload);
}

static uint64_t deadline(uint64_t start, int milliseconds)
{
	return milliseconds > 0 ? start + (uint64_t)milliseconds * MILLISECOND : NEVER;
}

static struct pmukit_error *set_counting(struct run *run, bool counting)
{
	run->enable_at = NEVER;
	return pass_enable(run->pass, counting);
}

static struct pmukit_error *check_cpus(struct run *run)
{
	if (run->target->kind != TARGET_CPUS || run->pass->cpus_have_changed)
		return NULL;
	return target_check_cpus(run->target, &run->pass->cpus_have_changed);
}

static void tell_readings(const struct counter *counter, notifier *notify)
{
	vector_for_each(slot, &counter->slots)
		if (slot->fd >= 0)
			notify("%s: type %u, config %#" PRIx64 ", config1 %#" PRIx64
			       ", pid %d, cpu %d%s: value %" PRIu64 ", enabled %" PRIu64
			       ", running %" PRIu64,
			       counter->event->name, counter->attr.type,
			       (uint64_t)counter->attr.config, (uint64_t)counter->attr.config1,
			       slot->place.is_cgroup ? -1 : slot->place.pid, slot->place.cpu,
			       counter->leader ? ", in a group" : "", slot->latest.value,
			       slot->latest.enabled, slot->latest.running);
}

static struct pmukit_error *read_pass(struct run *run)
{
	const struct count_observer *observer = &run->options->observer;

	TRY(pass_read(run->pass));
	if (observer->take_pass)
		TRY(observer->take_pass(
			observer->context, run->job, run->pass,
			run->options->interval_ms ? run->pass->updated_at - run->start : 0));
	if (run->options->is_verbose)
		vector_for_each(counter, &run->pass->counters.counters)
			tell_readings(counter, run->options->notify);
	return check_cpus(run);
}

static struct pmukit_error *end_interval(struct run *run)
{
	AUTO(results_free) struct results results = { 0 };

	TRY(read_pass(run));
	TRY(results_fill(&results, &run->job->measurement, run->pass));
	if (run->options->sums_intervals)
		TRY(run->intervals
		            ? results_add_interval(&run->job->summary, &results)
		            : results_fill(&run->job->summary, &run->job->measurement, run->pass));
	results.timestamp = run->pass->updated_at - run->start;
	pass_reset(run->pass);
	run->intervals++;
	return run->options->take_results(run->options->context, &results);
}

static bool ended_last_interval(const struct run *run)
{
	return run->intervals && run->intervals == run->options->interval_count;
}

static struct pmukit_error *obey_control(struct run *run)
{
	enum control_command command = control_receive(&run->job->control);

	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
		TRY(set_counting(run, command == CONTROL_ENABLE));
	if (command == CONTROL_STOP)
		run->finished = run->stopped = true;
	if (command != CONTROL_NONE)
		control_acknowledge(&run->job->control);
	return NULL;
}

static struct pmukit_error *meet_deadlines(struct run *run)
{
	uint64_t now = monotonic_time();

	if (now >= run->enable_at)
		TRY(set_counting(run, true));
	if (now >= run->task_check_at) {
		bool is_alive;

		TRY(target_is_alive(run->target, &is_alive));
		run->finished |= !is_alive;
		run->task_check_at = now + TASK_CHECK_PERIOD;
	}
	if (now >= run->tend_at) {
		TRY(run->pass->backend->tend(run->pass->backend));
		run->tend_at = now + TEND_PERIOD;
	}
	run->finished |= now >= run->timeout_at;
	if (now >= run->interval_at && !run->finished) {
		uint64_t length = (uint64_t)run->options->interval_ms * MILLISECOND;

		/* Intervals keep to their grid, and those missed while suspended are skipped. */
		run->interval_at += ((now - run->interval_at) / length + 1) * length;
		/* A command that cannot be executed must leave the earlier results. */
		if (!run->options->command || workload_has_started(&run->workload))
			TRY(end_interval(run));
		run->finished = ended_last_interval(run);
	}
	return NULL;
}

static struct pmukit_error *wait_once(struct run *run)
{
	struct count_job *job = run->job;
	struct pollfd sources[] = { { job->supervisor.signal_fd, POLLIN, 0 },
		                    { job->control.fd, POLLIN, 0 } };
	uint64_t wake = MIN(MIN(MIN(run->enable_at, run->interval_at), run->tend_at),
	                    MIN(run->timeout_at, run->task_check_at));
	uint64_t now = monotonic_time(), left = wake > now ? wake - now : 0;
	struct timespec timeout = { (time_t)(left / SECOND), (long)(left % SECOND) };

	if (ppoll(sources, ARRAY_SIZE(sources), wake == NEVER ? NULL : &timeout, NULL) < 0 &&
	    errno != EINTR)
		return error_system(errno, "cannot wait");
	if (sources[0].revents) {
		TRY(supervisor_poll(&job->supervisor, &run->workload));
		/* A workload may take Ctrl-C or SIGHUP in its stride. */
		run->finished = run->options->command
		                        ? !run->workload.pid || run->workload.was_sent_sigterm
		                        : job->supervisor.interruption != 0;
	}
	if (sources[1].revents)
		TRY(obey_control(run));
	return meet_deadlines(run);
}

/* A workload can always be timed. For any other target, a count of nothing is a failure. */
static struct pmukit_error *check_something_counts(const struct run *run)
{
	const struct counter *culprit = pass_find_culprit(run->pass);

	vector_for_each(counter, &run->pass->counters.counters)
		if (!counter->obstacle)
			return NULL;
	if (!culprit || run->target->kind == TARGET_WORKLOAD ||
	    (run->workload.pid && !errno_is_denial(culprit->refusal)))
		return NULL;
	return error_cannot_count(culprit);
}

static struct pmukit_error *open_counters(struct run *run, size_t index)
{
	struct count_job *job = run->job;
	const struct backend *backend = job->measurement.backend;
	char **command = run->options->command;

	/* Rows for each thread must be the same in every run. */
	if (job->has_run && job->measurement.options->aggregation != AGGREGATE_THREAD)
		TRY(target_add_new_threads(run->target));
	job->has_run = true;
	if (command && backend->wrap)
		TRY(backend->wrap(backend, &job->measurement.schedule.passes.items[index], &command,
		                  &job->supervisor.environment));
	if (command)
		TRY(workload_hold(&run->workload, &job->supervisor, command));
	run->target->workload_pid = run->workload.pid;
	TRY(pass_prepare(run->pass, &job->measurement, index, run->target));
	TRY(pass_open(run->pass, &job->measurement, run->target,
	              (struct counter_options){ .enable_on_exec = !run->options->delay_ms,
	                                        .has_clocks = true }));
	/* This takes a descriptor, so a lack of one shows before the workload runs. */
	TRY(check_cpus(run));
	return check_something_counts(run);
}

static struct pmukit_error *begin(struct run *run)
{
	const struct count_job_options *options = run->options;

	TRY(region_inbox_clear(&run->job->regions));
	run->start = monotonic_time();
	run->enable_at = deadline(run->start, options->delay_ms);
	run->interval_at = deadline(run->start, options->interval_ms);
	run->timeout_at = deadline(run->start, options->timeout_ms);
	run->task_check_at =
		run->target->kind == TARGET_TASKS && !options->command ? run->start : NEVER;
	run->tend_at = run->pass->backend->tend ? run->start : NEVER;
	if (!options->delay_ms)
		TRY(pass_start(run->pass));
	return options->command ? workload_release(&run->workload) : NULL;
}

static struct pmukit_error *run_pass(struct count_job *job, size_t index, struct pass *pass,
                                     struct run_outcome *outcome)
{
	const struct count_job_options *options = &job->options;
	AUTO(run_free)
	struct run run = { job, options, &job->measurement.target, WORKLOAD_INIT, .pass = pass };
	const struct workload *workload = &run.workload;
	bool is_controlled = job->control.notify;

	TRY(open_counters(&run, index));
	TRY(supervisor_poll(&job->supervisor, &run.workload));
	if (job->supervisor.interruption) {
		int status = supervisor_report_early_stop(&job->supervisor);

		*outcome = (struct run_outcome){ .status = outcome->status ?: status };
		return NULL;
	}
	TRY(begin(&run));
	while (!run.finished)
		TRY(wait_once(&run));
	TRY(set_counting(&run, false));

	bool ended_by_us = workload->pid || job->supervisor.interruption;

	TRY(workload_terminate(&run.workload, &job->supervisor));

	int status = workload->status;

	if (options->has_perf_statuses && !job->supervisor.interruption)
		status = workload->exec_errno ? PERF_FAILURE : workload->signal ? 0 : status;
	*outcome = (struct run_outcome){ outcome->status ?: status, !workload->exec_errno,
		                         run.stopped };
	if (workload->exec_errno) {
		options->notify("cannot run %s: %s", workload->name,
		                strerror(workload->exec_errno));
		return NULL;
	}
	/* As a shell would say. */
	if (workload->signal && !ended_by_us && !options->hides_signals)
		options->notify("%s: %s", options->command[0], strsignal(workload->signal));
	if (options->interval_ms)
		return ended_last_interval(&run) ? NULL : end_interval(&run);
	if (pass->backend->collect)
		return pass->backend->collect(pass->backend, &pass->counters, workload->status)
		               ?: read_pass(&run);
	pass->usage = workload->usage;
	pass->has_usage = options->command && run.target->kind != TARGET_TASKS &&
	                  !options->delay_ms && !is_controlled;
	return read_pass(&run);
}

static struct pmukit_error *skip_pass(struct count_job *job, size_t index, struct pass *pass)
{
	pass_free(pass);
	pass->is_skipped = true;
	TRY(pass_prepare(pass, &job->measurement, index, &job->measurement.target));
	counter_set_scale(&pass->counters);
	return NULL;
}

struct pass_vector VECTOR_OF(struct pass);

static void passes_free(struct pass_vector *passes)
{
	vector_for_each(pass, passes)
		pass_free(pass);
	vector_free(passes);
}

static bool may_go_on(const struct count_job *job, const struct run_outcome *outcome)
{
	return outcome->started && !outcome->stopped && !job->supervisor.interruption;
}

static struct pmukit_error *run_hook(struct count_job *job, const char *command)
{
	AUTO(workload_free) struct workload shell = WORKLOAD_INIT;
	struct pollfd signals = { job->supervisor.signal_fd, POLLIN, 0 };
	char *words[] = { "/bin/sh", "-c", (char *)command, NULL };

	if (!command)
		return NULL;
	TRY(workload_hold(&shell, &job->supervisor, words));
	TRY(workload_release(&shell));
	while (shell.pid) {
		if (poll(&signals, 1, -1) < 0 && errno != EINTR)
			return error_system(errno, "cannot wait");
		TRY(supervisor_poll(&job->supervisor, &shell));
	}
	if (!shell.status || job->supervisor.interruption)
		return NULL;
	return error_new(PMUKIT_INVALID, "'%s' failed with status %d", command, shell.status);
}

static struct pmukit_error *run_between_hooks(struct count_job *job, size_t index,
                                              struct pass *pass, struct run_outcome *outcome)
{
	TRY(run_hook(job, job->options.before));
	if (job->options.syncs)
		sync();
	TRY(run_pass(job, index, pass, outcome));
	return run_hook(job, job->options.after);
}

struct pmukit_error *count_job_run(struct count_job *job, struct results *results,
                                   struct run_outcome *outcome)
{
	AUTO(passes_free) struct pass_vector passes = { 0 };

	*outcome = (struct run_outcome){ .started = true };
	while (passes.count < job->measurement.schedule.passes.count)
		TRY(vector_push(&passes, (struct pass){ 0 }));
	for (size_t i = 0; i < passes.count; i++) {
		if (!i || may_go_on(job, outcome))
			TRY(run_between_hooks(job, i, &passes.items[i], outcome));
		if (!i && (!outcome->started || job->options.interval_ms)) {
			*results = job->summary;
			job->summary = (struct results){ 0 };
			return NULL;
		}
		/* Counts of a run that was cut short do not compare with those of whole runs. */
		if (i && !may_go_on(job, outcome))
			TRY(skip_pass(job, i, &passes.items[i]));
	}
	return results_fill(results, &job->measurement, passes.items);
}

static struct pmukit_error *keep_run(struct count_job *job, struct results *total,
                                     struct results *run)
{
	if (!total->elapsed.count || !job->supervisor.interruption)
		TRY(vector_push(&job->run_times, run->elapsed.mean));
	if (!total->elapsed.count) {
		*total = *run;
		*run = (struct results){ 0 };
		return NULL;
	}
	/* A run that was cut short would drag the mean down. */
	return job->supervisor.interruption ? NULL : results_add_run(total, run);
}

struct pmukit_error *count_job_repeat(struct count_job *job, int repeats, struct results *total,
                                      int *status)
{
	struct run_outcome outcome;

	if (job->options.observer.prepare)
		TRY(job->options.observer.prepare(job->options.observer.context, job));
	do {
		AUTO(results_free) struct results run = { 0 };

		TRY(count_job_run(job, &run, &outcome));
		if (run.elapsed.count)
			TRY(repeats == REPEAT_FOR_EVER
			            ? job->options.take_results(job->options.context, &run)
			            : keep_run(job, total, &run));
		*status = *status ?: outcome.status;
	} while (may_go_on(job, &outcome) && (repeats == REPEAT_FOR_EVER || --repeats));
	return NULL;
}
