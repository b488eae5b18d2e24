#include "top/top.h"

#include "base/clock.h"
#include "count/task.h"
#include "count/trial.h"
#include "record/attrs.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>

#define HALF_LIFE (3 * SECOND)
#define FIRST_DELAY (500 * MILLISECOND)
/* So that keys are answered. */
#define LONGEST_STEP (20 * MILLISECOND)
#define PRINTING_STEP_MS 100
#define SAVING_STEP_MS 10
#define RECENT_PAST ((struct amount){ .is_set = true, .bytes = 32 << 20, .time = 30 * SECOND })
/* One of the user's processes may end between being listed and being opened. */
#define MOST_TRIES 5

void top_free(struct top *top)
{
	report_free(&top->report);
	if (top->profile)
		profile_free(top->profile);
	live_recording_free(&top->live);
	analysis_free(&top->analysis);
	vitals_free(&top->vitals);
	workload_free(&top->workload);
	close_at(&(int){ top->supervisor.streams[0] ?: -1 });
	supervisor_free(&top->supervisor);
	target_free(&top->target);
	if (top->platform)
		platform_free(top->platform);
	notices_free(&top->notices);
	text_free(&top->own_pids);
	text_free(&top->headline);
	text_free(&top->metrics);
	record_settings_free(&top->sampling);
}

static struct pmukit_error *start_sampling(struct top *top)
{
	live_recording_free(&top->live);
	target_free(&top->target);
	top->target = (struct target){ .workload_pid = top->workload.pid };
	top->live = (struct live_recording){ .recorder = { .settings = &top->sampling,
		                                           .target = &top->target } };
	TRY(target_resolve(&top->target, &top->sampling.target, platform_machine(top->platform)));
	return live_recording_start(&top->live, top->platform, &top->notices);
}

static struct pmukit_error *sample_own_processes(struct top *top)
{
	AUTO_VECTOR struct task_ids pids = { 0 };

	text_truncate(&top->own_pids, 0);
	TRY(task_list_processes(&pids));
	vector_for_each(pid, &pids)
		if (task_belongs_to(*pid, getuid()))
			text_printf(&top->own_pids, "%d,", *pid);
	TRY(text_check(&top->own_pids));
	top->sampling.target = (struct target_options){ .pids = text_string(&top->own_pids) };
	return start_sampling(top);
}

static struct pmukit_error *sample_what_is_allowed(struct top *top)
{
	top->sampling.target.all_cpus = true;

	struct pmukit_error *error = start_sampling(top);

	if (!error || pmukit_error_cause(error) != PMUKIT_DENIED)
		return error;
	for (int tries = 0; tries < MOST_TRIES && error &&
	                    (!tries || pmukit_error_cause(error) == PMUKIT_NOT_FOUND);
	     tries++) {
		pmukit_error_free(error);
		error = sample_own_processes(top);
	}
	TRY(error);
	return notices_add(&top->notices, NOTICE_FALLBACK,
	                   "all of them take CAP_PERFMON, or kernel.perf_event_paranoid at 0",
	                   "you see only your own processes, and those that they start");
}

struct pmukit_error *top_choose_sample_bits(struct top *top, const char *keys)
{
	struct sort_order order = { 0 };

	if (keys)
		TRY(sort_order_parse(keys, NULL, &order));
	top->sampling.sample_bits = (sort_order_has(&order, KEY_CPU) ? PERF_SAMPLE_CPU : 0) |
	                            (sort_order_has(&order, KEY_CGROUP) ? PERF_SAMPLE_CGROUP : 0);
	return NULL;
}

struct pmukit_error *top_open(struct top *top, const struct symbol_options *symbols)
{
	if (trial_is_killed_by_seccomp())
		return error_new(PMUKIT_DENIED, "cannot sample: " SECCOMP_KILLS);
	top->sampling.no_cache = true;
	top->sampling.output = "perf.data";
	if (top->is_browsed)
		top->sampling.overwrite = RECENT_PAST;
	top->report.notices = &top->notices;
	TRY(platform_open(&(struct platform_options){ 0 }, &top->platform));
	TRY(supervisor_start(&top->supervisor));
	if (top->command && top->is_browsed) {
		int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

		if (nowhere < 0)
			return error_system(errno, "cannot open /dev/null");
		array_for_each(stream, top->supervisor.streams)
			*stream = nowhere;
	}
	if (top->command)
		TRY(workload_hold(&top->workload, &top->supervisor, top->command));
	TRY(top->command || !record_follows_workload(&top->sampling) ? start_sampling(top)
	                                                             : sample_what_is_allowed(top));

	struct pmukit_error *error = analysis_open(&top->analysis, top->live.path, symbols);
	struct pmukit_error *cause = error ? live_recording_finish(&top->live) : NULL;

	if (cause)
		pmukit_error_free(error);
	return cause ?: error;
}

struct pmukit_error *top_start(struct top *top, struct filter *filter)
{
	top->report.settings.stacks.counting.threads = 1;
	top->report.settings.stacks.counting.merges_strays = true;
	TRY(filter_check(filter, top->analysis.header));
	TRY(profile_create(&top->analysis, filter, &top->report.settings.stacks, &top->profile));
	TRY(vitals_start(&top->vitals, &top->sampling, &top->target));
	top->started = top->refreshed = monotonic_time();
	if (!top->command)
		return NULL;
	TRY(workload_release(&top->workload));

	int number = workload_await_exec(&top->workload);

	return number ? error_system(number, "cannot run %s", top->command[0]) : NULL;
}

static bool has_records(const struct top *top)
{
	return poll(&(struct pollfd){ top->live.records[0], POLLIN, 0 }, 1, 0) > 0;
}

struct pmukit_error *top_step(struct top *top, int timeout_ms)
{
	bool is_alive = !top->command || top->workload.pid;

	poll(&(struct pollfd){ top->supervisor.signal_fd, POLLIN, 0 }, 1,
	     has_records(top) ? 0 : timeout_ms);
	TRY(supervisor_poll(&top->supervisor, &top->workload));
	if (is_alive && top->target.kind == TARGET_TASKS)
		TRY(target_is_alive(&top->target, &is_alive));
	if (!is_alive)
		live_recording_stop(&top->live);

	uint64_t start = monotonic_time();

	do
		TRY(profile_step(top->profile, 0));
	while (!profile_is_complete(top->profile) && has_records(top) &&
	       monotonic_time() - start < LONGEST_STEP);
	return profile_is_complete(top->profile) ? live_recording_finish(&top->live) : NULL;
}

bool top_is_due(const struct top *top)
{
	uint64_t delay = top->refreshed - top->started < FIRST_DELAY ? MIN(FIRST_DELAY, top->delay)
	                                                             : top->delay;

	return !top->has_ended &&
	       (profile_is_complete(top->profile) || monotonic_time() - top->refreshed >= delay);
}

static struct pmukit_error *write_headline(struct top *top, uint64_t elapsed)
{
	const struct recording_totals *totals = recording_totals(top->analysis.recording);
	uint64_t samples = totals->records[PERF_RECORD_SAMPLE];

	text_truncate(&top->headline, 0);
	text_truncate(&top->metrics, 0);
	text_add(&top->headline, top->has_ended ? "ENDED  " : "");
	text_add(&top->headline, top->own_pids.length ? "Your processes only  " : "");
	TRY(vitals_describe(&top->vitals, &top->headline, &top->metrics));
	text_printf(&top->headline, "%.0f samples/s  %" PRIu64 " lost",
	            (double)(samples - top->samples_before) * SECOND / (double)MAX(elapsed, 1),
	            totals->lost_samples);
	top->samples_before = samples;
	return text_check(&top->headline) ?: text_check(&top->metrics);
}

struct pmukit_error *top_refresh(struct top *top)
{
	struct report *report = &top->report;
	uint64_t elapsed = monotonic_time() - top->refreshed;

	top->refreshed += elapsed;
	top->has_ended = profile_is_complete(top->profile);
	TRY(report_take_snapshot(report, &top->analysis, top->profile));
	TRY(notices_add_all(&top->notices, symbol_store_notices(top->analysis.symbols)));
	if (!top->has_ended)
		TRY(profile_fade(top->profile,
		                 top->forgets ? 0 : exp2(-(double)elapsed / HALF_LIFE)));
	return write_headline(top, elapsed);
}

static void keep_heaviest(struct row_table *table, size_t most)
{
	size_t kept = 0, rank = 0;
	uint32_t event = 0;

	vector_for_each(row, &table->rows) {
		rank = row->event == event ? rank + 1 : 1;
		event = row->event;
		if (rank <= most)
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
}

struct pmukit_error *top_print(struct top *top, const struct output *output, size_t rows,
                               unsigned refreshes)
{
	size_t told = 0;

	for (unsigned made = 0; !top->has_ended && !top->supervisor.interruption &&
	                        (!refreshes || made < refreshes);) {
		for (; told < top->notices.count; told++)
			if (top->notices.items[told].kind != NOTICE_MISSING_NAMES)
				notice_print(&top->notices.items[told], stderr);
		TRY(top_step(top, PRINTING_STEP_MS));
		if (!profile_is_complete(top->profile) &&
		    monotonic_time() - top->refreshed < top->delay)
			continue;
		TRY(top_refresh(top));
		keep_heaviest(&top->report.table, rows);
		fprintf(output->stream, "%s# %s\n", made++ ? "\n" : "", top->headline.data);
		if (top->metrics.length)
			fprintf(output->stream, "# %s\n", top->metrics.data);
		TRY(report_write(&top->report, output));
		if (fflush(output->stream))
			return error_system(errno, "cannot write the table");
	}
	return NULL;
}

struct pmukit_error *top_save(struct top *top, struct text *message)
{
	live_recording_save(&top->live);
	while (!live_recording_has_saved(&top->live))
		TRY(top_step(top, SAVING_STEP_MS));
	text_add(message, text_string(&top->live.saved));
	return NULL;
}

struct pmukit_error *top_finish(struct top *top)
{
	TRY(live_recording_finish(&top->live));
	return workload_terminate(&top->workload, &top->supervisor);
}
