#include "stat/run.h"

#include "base/clock.h"
#include "command.h"
#include "count/open.h"
#include "count/trial.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <time.h>

#define NEVER UINT64_MAX
/* Nothing signals the end of a thread that is not our child. */
#define TASK_CHECK_PERIOD (50 * MILLISECOND)

/* Times are nanoseconds of the monotonic clock. */
struct run {
	struct stat_context *context;
	struct workload workload;
	struct pass *pass;
	uint64_t start, enable_at, interval_at, timeout_at, task_check_at;
	bool counting, finished, stopped;
	uint64_t counting_since, counted; /* `counted` restarts with each interval. */
	int intervals;
};

static void run_free(struct run *run)
{
	counter_set_close(&run->pass->counters);
	/* Only a failure leaves it running, and that is the one to report. */
	if (run->workload.is_released)
		pmukit_error_free(workload_terminate(&run->workload, &run->context->supervisor));
	workload_free(&run->workload);
}

static uint64_t deadline(uint64_t start, int milliseconds)
{
	return milliseconds > 0 ? start + (uint64_t)milliseconds * MILLISECOND : NEVER;
}

static uint64_t update_counted_time(struct run *run)
{
	uint64_t now = monotonic_time();

	if (run->counting)
		run->counted += now - run->counting_since;
	run->counting_since = now;
	return now;
}

static struct pmukit_error *set_counting(struct run *run, bool counting)
{
	/* The clock's window holds the counters', so that one thread never seems to use two CPUs.
	 */
	update_counted_time(run);
	run->counting |= counting;
	run->enable_at = NEVER;
	TRY(counter_set_enable(&run->pass->counters, counting));
	update_counted_time(run);
	run->counting = counting;
	return NULL;
}

static struct pmukit_error *check_cpus(struct run *run)
{
	if (run->context->target.kind != TARGET_CPUS || run->pass->cpus_have_changed)
		return NULL;
	return target_check_cpus(&run->context->target, &run->pass->cpus_have_changed);
}

static struct pmukit_error *read_pass(struct run *run)
{
	TRY(counter_set_read(&run->pass->counters));

	uint64_t now = update_counted_time(run);

	run->pass->period = (struct period){ run->counted, now - run->start, NULL };
	run->counted = 0;
	TRY(check_cpus(run));
	if (run->context->settings->verbosity)
		print_counter_details(&run->pass->counters);
	return NULL;
}

static struct pmukit_error *print_interval(struct run *run)
{
	AUTO(results_free) struct results results = { 0 };
	struct stat_context *context = run->context;

	TRY(read_pass(run));
	TRY(results_fill(&results, &context->selection, run->pass, &context->target,
	                 context->settings));
	run->intervals++;
	return printer_print(&context->printer, &context->selection, &results);
}

static bool printed_last_interval(const struct run *run)
{
	return run->intervals && run->intervals == run->context->settings->interval_count;
}

static struct pmukit_error *obey_control(struct run *run)
{
	enum control_command command = control_receive(&run->context->control);

	if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
		TRY(set_counting(run, command == CONTROL_ENABLE));
	if (command == CONTROL_STOP)
		run->finished = run->stopped = true;
	if (command != CONTROL_NONE)
		control_acknowledge(&run->context->control);
	return NULL;
}

static struct pmukit_error *meet_deadlines(struct run *run)
{
	uint64_t now = monotonic_time();

	if (now >= run->enable_at)
		TRY(set_counting(run, true));
	if (now >= run->task_check_at) {
		bool is_alive;

		TRY(target_is_alive(&run->context->target, &is_alive));
		run->finished |= !is_alive;
		run->task_check_at = now + TASK_CHECK_PERIOD;
	}
	run->finished |= now >= run->timeout_at;
	if (now >= run->interval_at && !run->finished) {
		uint64_t length = (uint64_t)run->context->settings->interval_ms * MILLISECOND;

		/* Intervals keep to their grid, and those missed while suspended are skipped. */
		run->interval_at += ((now - run->interval_at) / length + 1) * length;
		/* A command that cannot be executed must leave the earlier results. */
		if (!run->context->settings->command || workload_has_started(&run->workload))
			TRY(print_interval(run));
		run->finished = printed_last_interval(run);
	}
	return NULL;
}

static struct pmukit_error *wait_once(struct run *run)
{
	struct stat_context *context = run->context;
	struct pollfd sources[] = { { context->supervisor.signal_fd, POLLIN, 0 },
		                    { context->control.fd, POLLIN, 0 } };
	uint64_t wake = MIN(MIN(run->enable_at, run->interval_at),
	                    MIN(run->timeout_at, run->task_check_at));
	uint64_t now = monotonic_time(), left = wake > now ? wake - now : 0;
	struct timespec timeout = { (time_t)(left / SECOND), (long)(left % SECOND) };

	if (ppoll(sources, ARRAY_SIZE(sources), wake == NEVER ? NULL : &timeout, NULL) < 0 &&
	    errno != EINTR)
		return error_system(errno, "cannot wait");
	if (sources[0].revents) {
		TRY(supervisor_poll(&context->supervisor, &run->workload));
		/* A workload may take Ctrl-C or SIGHUP in its stride. */
		run->finished = context->settings->command
		                        ? !run->workload.pid || run->workload.was_sent_sigterm
		                        : context->supervisor.interruption != 0;
	}
	if (sources[1].revents)
		TRY(obey_control(run));
	return meet_deadlines(run);
}

/* A workload can always be timed. For any other target, a count of nothing is a failure. */
static struct pmukit_error *check_something_counts(const struct run *run)
{
	const struct counter *culprit = NULL;

	if (run->context->target.kind == TARGET_WORKLOAD)
		return NULL;
	vector_for_each(counter, &run->pass->counters.counters) {
		if (!counter->obstacle)
			return NULL;
		if (!culprit && (errno_is_denial(counter->refusal) || !run->workload.pid))
			culprit = counter;
	}
	if (!culprit)
		return NULL;
	return error_new(errno_is_denial(culprit->refusal) ? PMUKIT_DENIED : PMUKIT_UNSUPPORTED,
	                 "cannot count %s: %s", culprit->event->name, culprit->obstacle);
}

static struct pmukit_error *open_counters(struct run *run, const struct event_list *events)
{
	struct stat_context *context = run->context;
	const struct stat_settings *settings = context->settings;
	struct counter_options options = { settings->inherit, !settings->delay_ms };

	/* Rows for each thread must be the same in every run. */
	if (context->has_run && settings->aggregation != AGGREGATE_THREAD)
		TRY(target_add_new_threads(&context->target));
	context->has_run = true;
	if (settings->command)
		TRY(workload_hold(&run->workload, &context->supervisor, settings->command));
	context->target.workload_pid = run->workload.pid;
	TRY(counter_set_prepare(&run->pass->counters, events, context->platform, &context->target));
	if (context->is_forbidden)
		counter_set_deny(&run->pass->counters, SECCOMP_KILLS);
	else
		TRY(counter_set_open(&run->pass->counters, &context->target, options));
	/* This takes a descriptor, so a lack of one shows before the workload runs. */
	TRY(check_cpus(run));
	return check_something_counts(run);
}

static struct pmukit_error *begin(struct run *run)
{
	struct stat_context *context = run->context;
	const struct stat_settings *settings = context->settings;

	TRY(region_inbox_clear(&context->regions));
	run->start = run->counting_since = monotonic_time();
	run->enable_at = deadline(run->start, settings->delay_ms);
	run->interval_at = deadline(run->start, settings->interval_ms);
	run->timeout_at = deadline(run->start, settings->timeout_ms);
	run->task_check_at =
		context->target.kind == TARGET_TASKS && !settings->command ? run->start : NEVER;
	run->counting = !settings->delay_ms;
	if (run->counting)
		TRY(counter_set_start(&run->pass->counters));
	return settings->command ? workload_release(&run->workload) : NULL;
}

static bool usage_matches_counts(const struct stat_context *context)
{
	const struct stat_settings *settings = context->settings;

	return settings->command && context->target.kind != TARGET_TASKS && !settings->delay_ms &&
	       !settings->control;
}

static struct pmukit_error *run_pass(struct stat_context *context, const struct event_list *events,
                                     struct pass *pass, struct run_outcome *outcome)
{
	AUTO(run_free)
	struct run run = { .context = context, .pass = pass, .workload = WORKLOAD_INIT };
	const struct stat_settings *settings = context->settings;
	const struct workload *workload = &run.workload;

	TRY(open_counters(&run, events));
	TRY(supervisor_poll(&context->supervisor, &run.workload));
	if (context->supervisor.interruption) {
		int status = supervisor_report_early_stop(&context->supervisor);

		*outcome = (struct run_outcome){ .status = outcome->status ?: status };
		return NULL;
	}
	TRY(begin(&run));
	while (!run.finished)
		TRY(wait_once(&run));
	TRY(set_counting(&run, false));

	bool ended_by_us = workload->pid || context->supervisor.interruption;

	TRY(workload_terminate(&run.workload, &context->supervisor));
	*outcome = (struct run_outcome){ outcome->status ? outcome->status : workload->status,
		                         !workload->exec_errno, run.stopped };
	if (workload->exec_errno) {
		print_notice("cannot run %s: %s", settings->command[0],
		             strerror(workload->exec_errno));
		return NULL;
	}
	/* As a shell would say; but not in the midst of rows that a program reads. */
	if (workload->signal && !ended_by_us && !settings->json && !settings->separator)
		print_notice("%s: %s", settings->command[0], strsignal(workload->signal));
	if (settings->interval_ms)
		return printed_last_interval(&run) ? NULL : print_interval(&run);
	TRY(read_pass(&run));
	pass->usage = workload->usage;
	if (usage_matches_counts(context))
		pass->period.usage = &pass->usage;
	return NULL;
}

static struct pmukit_error *skip_pass(struct stat_context *context, const struct event_list *events,
                                      struct pass *pass)
{
	counter_set_free(&pass->counters);
	*pass = (struct pass){ .is_skipped = true };
	TRY(counter_set_prepare(&pass->counters, events, context->platform, &context->target));
	return counter_set_read(&pass->counters);
}

struct pass_vector VECTOR_OF(struct pass);

static void passes_free(struct pass_vector *passes)
{
	vector_for_each(pass, passes)
		counter_set_free(&pass->counters);
	vector_free(passes);
}

bool stat_may_go_on(const struct stat_context *context, const struct run_outcome *outcome)
{
	return outcome->started && !outcome->stopped && !context->supervisor.interruption;
}

struct pmukit_error *stat_run(struct stat_context *context, struct results *results,
                              struct run_outcome *outcome)
{
	const struct schedule *schedule = &context->selection.schedule;
	AUTO(passes_free) struct pass_vector passes = { 0 };

	*outcome = (struct run_outcome){ .started = true };
	while (passes.count < schedule->passes.count)
		TRY(vector_push(&passes, (struct pass){ 0 }));
	for (size_t i = 0; i < passes.count; i++) {
		if (!i || stat_may_go_on(context, outcome))
			TRY(run_pass(context, &schedule->passes.items[i], &passes.items[i],
			             outcome));
		if (!i && (!outcome->started || context->settings->interval_ms))
			return NULL;
		/* Counts of a run that was cut short do not compare with those of whole runs. */
		if (i && !stat_may_go_on(context, outcome))
			TRY(skip_pass(context, &schedule->passes.items[i], &passes.items[i]));
	}
	return results_fill(results, &context->selection, passes.items, &context->target,
	                    context->settings);
}
