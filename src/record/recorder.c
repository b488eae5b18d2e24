#include "record/recorder.h"

#include "base/clock.h"
#include "count/task.h"
#include "record/attrs.h"
#include "record/cgroups.h"
#include "record/choose.h"
#include "record/describe.h"
#include "record/existing.h"
#include "record/filters.h"
#include <errno.h>
#include <inttypes.h>

/* A process must be seen before it ends. When one has started, more tend to follow. */
#define QUIET_STEP_MS 25
#define BUSY_STEP_MS 5
#define BUSY_TIME (200 * MILLISECOND)
#define DROP_CHECK_INTERVAL (100 * MILLISECOND)

void recorder_free(struct recorder *recorder)
{
	samplers_free(&recorder->samplers);
	writer_free(&recorder->writer);
	notices_free(&recorder->notices);
	event_list_free(&recorder->events);
	intake_free(&recorder->intake);
	left_out_children_free(&recorder->children);
	off_cpu_free(&recorder->off_cpu);
	cache_free(&recorder->cache);
	text_free(&recorder->scratch);
	vector_free(&recorder->watched);
}

static struct pmukit_error *mention_inheritance(struct recorder *recorder)
{
	if (recorder->settings->no_inherit || recorder->target->kind == TARGET_CPUS)
		return NULL;
	vector_for_each(event, &recorder->events.events)
		if (event->flags.sample_read)
			return notices_add(&recorder->notices, NOTICE_FALLBACK,
			                   "add -a to see them",
			                   "with :S, new threads and children are not sampled");
	return NULL;
}

struct pmukit_error *recorder_open(struct recorder *recorder, struct platform *platform)
{
	const struct record_settings *settings = recorder->settings;
	struct samplers *samplers = &recorder->samplers;

	TRY(record_choose_events(settings, platform, &recorder->events, &recorder->notices));
	if (settings->off_cpu)
		TRY(off_cpu_choose_events(&recorder->off_cpu, settings, platform, &recorder->events,
		                          &recorder->notices));
	TRY(record_assign_cgroups(&settings->cgroups, &recorder->events, recorder->target));
	TRY(record_build_attrs(settings, platform, &recorder->events));
	if (settings->off_cpu)
		TRY(off_cpu_complete_attrs(&recorder->off_cpu, samplers, settings, platform,
		                           &recorder->events));
	samplers->expects_stalls = is_flight_recording(settings);
	samplers->needs_clock = settings->has_clock;
	TRY(samplers_open(samplers, &recorder->events, recorder->target, &recorder->notices));
	TRY(record_apply_filters(settings, platform, samplers));
	TRY(samplers_map(samplers, settings->buffer_pages, &recorder->notices));
	if (settings->off_cpu)
		TRY(off_cpu_add_state_event(&recorder->off_cpu, recorder->target->machine,
		                            &samplers->events));
	return mention_inheritance(recorder);
}

static struct pmukit_error *flush(struct recorder *recorder, struct synthesis *synthesis)
{
	TRY(text_check(&synthesis->records));
	TRY(intake_add(&recorder->intake, synthesis->records.data, synthesis->records.length));
	text_truncate(&synthesis->records, 0);
	return NULL;
}

static struct pmukit_error *describe_kernel(struct recorder *recorder, struct synthesis *synthesis)
{
	recorder->intake.held.shows_kernel = synthesize_kernel(synthesis);
	if (recorder->intake.held.shows_kernel)
		return NULL;
	vector_for_each(event, &recorder->samplers.events)
		if (!event->attr.exclude_kernel)
			return notices_add(&recorder->notices, NOTICE_MISSING_NAMES,
			                   "see the sysctl kernel.kptr_restrict",
			                   "the kernel's addresses are hidden, so its samples will "
			                   "have no names");
	return NULL;
}

static struct pmukit_error *describe_every_process(struct recorder *recorder,
                                                   struct synthesis *synthesis)
{
	AUTO_VECTOR struct task_ids pids = { 0 };

	TRY(task_list_processes(&pids));
	vector_for_each(pid, &pids) {
		TRY(synthesize_process(synthesis, *pid));
		TRY(flush(recorder, synthesis));
	}
	return NULL;
}

static struct pmukit_error *describe_chosen_processes(const struct target *target,
                                                      struct synthesis *synthesis)
{
	AUTO(intern_table_free) struct intern_table done = { 0 };

	vector_for_each(thread, &target->threads) {
		size_t known = done.keys.count;
		uint32_t id;
		int pid;

		TRY(task_process(thread->tid, &pid));
		TRY(intern_add(&done, &pid, sizeof(pid), &id));
		if (id == known)
			TRY(synthesize_process(synthesis, pid));
	}
	return NULL;
}

static void synthesis_free(struct synthesis *synthesis)
{
	text_free(&synthesis->records);
}

static struct pmukit_error *describe_existing(struct recorder *recorder)
{
	const struct target *target = recorder->target;
	AUTO(synthesis_free)
	struct synthesis synthesis = { .attr = &recorder->samplers.events.items[0].attr };

	vector_for_each(event, &recorder->samplers.events)
		synthesis.data_mappings |= event->attr.mmap_data;
	TRY(describe_kernel(recorder, &synthesis));
	if (recorder->settings->sample_bits & PERF_SAMPLE_CGROUP)
		TRY(synthesize_cgroups(&synthesis, &recorder->notices));
	if (target->kind == TARGET_CPUS)
		TRY(describe_every_process(recorder, &synthesis));
	else if (target->kind == TARGET_TASKS)
		TRY(describe_chosen_processes(target, &synthesis));
	else /* Sampling starts inside exec(), a moment before the program gets its name. */
		synthesize_name(&synthesis, target->workload_pid, target->workload_pid,
		                "pmukit-exec");
	return flush(recorder, &synthesis);
}

static struct pmukit_error *open_cache(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->settings;

	if (settings->no_cache)
		return settings->embeds ? cache_make_temporary(&recorder->cache) : NULL;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = cache_open(&recorder->cache, settings->cache_folder);

	if (error && pmukit_error_cause(error) != PMUKIT_NOT_FOUND)
		return TAKE(error);
	if (settings->embeds && !cache_is_writable(&recorder->cache))
		return cache_make_temporary(&recorder->cache);
	if (!error)
		return NULL;
	return notices_add(&recorder->notices, NOTICE_FALLBACK, "give --buildid-dir, or add -N",
	                   "no binaries are kept for later reports: %s",
	                   pmukit_error_message(error));
}

struct pmukit_error *recorder_describe_machine(struct recorder *recorder)
{
	struct machine *machine = recorder->target->machine;

	TRY(describe_host(&recorder->writer, machine, recorder->settings));
	TRY(describe_topology(&recorder->writer, machine));
	return describe_tracepoints(&recorder->writer, machine, &recorder->events);
}

static struct pmukit_error *write_thread_states(struct recorder *recorder)
{
	struct text *records = &recorder->off_cpu.made.records;

	TRY(intake_add(&recorder->intake, records->data, records->length));
	text_truncate(records, 0);
	return NULL;
}

static struct pmukit_error *describe_waits(struct recorder *recorder)
{
	return off_cpu_describe_existing(&recorder->off_cpu, recorder->target)
	               ?: write_thread_states(recorder);
}

static struct pmukit_error *mark_pause(struct recorder *recorder, bool pauses)
{
	if (!recorder->settings->off_cpu || recorder->off_cpu.is_paused == pauses)
		return NULL;
	return off_cpu_pause(&recorder->off_cpu, pauses) ?: write_thread_states(recorder);
}

struct pmukit_error *recorder_start(struct recorder *recorder)
{
	struct writer *writer = &recorder->writer;

	TRY(open_cache(recorder));
	intake_start(&recorder->intake, writer, &recorder->samplers.events,
	             recorder->cache.folder.length ? &recorder->cache : NULL, &recorder->notices);
	TRY(recorder_describe_machine(recorder));
	TRY(writer_start(writer, &recorder->samplers.events));
	/* First, so that no mapping falls between the description and the kernel's records. */
	TRY(samplers_enable(&recorder->samplers, SAMPLERS_TRACKING));
	TRY(left_out_children_list(&recorder->children, recorder->target));
	TRY(describe_existing(recorder));
	if (!recorder->settings->off_cpu || !recorder->settings->delay_ms)
		return NULL;
	return mark_pause(recorder, true) ?: describe_waits(recorder);
}

struct pmukit_error *recorder_enable(struct recorder *recorder)
{
	recorder->busy_until = monotonic_time() + BUSY_TIME;
	TRY(samplers_enable(&recorder->samplers, SAMPLERS_ALL));
	if (recorder->settings->off_cpu && !recorder->settings->delay_ms)
		return describe_waits(recorder);
	return mark_pause(recorder, false);
}

struct pmukit_error *recorder_switch(struct recorder *recorder, bool on)
{
	return samplers_switch(&recorder->samplers, on) ?: mark_pause(recorder, !on);
}

static uint64_t unreported_loss(const struct recorder *recorder, const struct cpu_buffer *buffer)
{
	uint64_t lost = samplers_lost(&recorder->samplers, buffer);

	return lost - MIN(lost, buffer->reported_loss);
}

static bool may_owe_loss(const struct recorder *recorder, const struct cpu_buffer *buffer)
{
	return ring_may_owe_loss(&buffer->ring, recorder->intake.totals.largest_record);
}

/*
 * At high rates some kernels count samples as lost although the buffer has room. They can be told
 * from those that found it full only while it is not, so a busy buffer is checked as it goes.
 */
static void check_drops(const struct recorder *recorder, struct cpu_buffer *buffer)
{
	uint64_t now = monotonic_time();

	if (may_owe_loss(recorder, buffer) ||
	    now - buffer->checked_time < DROP_CHECK_INTERVAL * (1 + buffer->fds.count / 16))
		return;
	buffer->checked_time = now;

	uint64_t unreported = unreported_loss(recorder, buffer);

	/* It may have filled up since. */
	if (!may_owe_loss(recorder, buffer))
		buffer->dropped = unreported;
}

static struct pmukit_error *empty_buffers(struct recorder *recorder)
{
	uint64_t size_before = recorder->writer.size;
	uint64_t changes_before = recorder->intake.totals.task_changes;
	bool had_records = recorder->has_new_records;

	vector_for_each(buffer, &recorder->samplers.buffers) {
		struct text *records = &recorder->scratch;
		uint64_t lost_before = recorder->intake.totals.lost;

		TRY(ring_take(&buffer->ring, records));
		if (recorder->settings->off_cpu)
			TRY(off_cpu_see_records(&recorder->off_cpu, records));
		TRY(intake_add(&recorder->intake, records->data, records->length));
		buffer->reported_loss += recorder->intake.totals.lost - lost_before;
		if (records->length >= buffer->ring.size / 4)
			check_drops(recorder, buffer);
	}
	if (recorder->settings->off_cpu)
		TRY(off_cpu_look(&recorder->off_cpu, &recorder->samplers)
		            ?: write_thread_states(recorder));
	if (recorder->intake.totals.task_changes != changes_before)
		recorder->busy_until = monotonic_time() + BUSY_TIME;
	TRY(jit_watch_collect(&recorder->intake.jit, false));
	recorder->has_new_records = recorder->writer.size != size_before;
	/* A reader may show a record only after the round that follows its own. */
	if (recorder->has_new_records || (had_records && recorder->writer.is_stream))
		return writer_end_round(&recorder->writer);
	return NULL;
}

struct pmukit_error *recorder_step(struct recorder *recorder, int fd, int timeout_ms)
{
	struct samplers *samplers = &recorder->samplers;

	timeout_ms = MIN(timeout_ms,
	                 monotonic_time() < recorder->busy_until ? BUSY_STEP_MS : QUIET_STEP_MS);
	if (recorder->settings->off_cpu)
		timeout_ms = MIN(timeout_ms, OFF_CPU_STEP_MS);
	/* Any of a buffer's samplers signals for it, but one whose tasks have ended never waits. */
	recorder->watched.count = 0;
	vector_for_each(buffer, &samplers->buffers) {
		int living =
			buffer->ended < buffer->fds.count ? buffer->fds.items[buffer->ended] : -1;

		TRY(vector_push(&recorder->watched, (struct pollfd){ living, POLLIN, 0 }));
	}
	TRY(vector_push(&recorder->watched, (struct pollfd){ fd, POLLIN, 0 }));
	TRY(vector_push(&recorder->watched,
	                (struct pollfd){ recorder->control_fd ?: -1, POLLIN, 0 }));
	if (poll(recorder->watched.items, recorder->watched.count, timeout_ms) < 0 &&
	    errno != EINTR)
		return error_system(errno, "cannot wait for samples");
	for (size_t i = 0; i < samplers->buffers.count; i++)
		if (recorder->watched.items[i].revents & (POLLHUP | POLLERR))
			samplers->buffers.items[i].ended++;
	return empty_buffers(recorder);
}

/* The kernel reports a loss with the next record, and there may have been none. */
static struct pmukit_error *add_unreported_loss(struct recorder *recorder)
{
	const struct written_event *first = recorder->samplers.events.items;
	AUTO(synthesis_free) struct synthesis synthesis = { .attr = &first->attr };
	struct record_totals *totals = &recorder->intake.totals;
	uint64_t owed = 0, dropped = 0;
	size_t start;

	vector_for_each(buffer, &recorder->samplers.buffers) {
		uint64_t unreported = unreported_loss(recorder, buffer);
		uint64_t with_room = may_owe_loss(recorder, buffer)
		                             ? MIN(buffer->dropped, unreported)
		                             : unreported;

		dropped += with_room;
		owed += unreported - with_room;
	}
	if (owed) {
		start = put_record_start(&synthesis.records, PERF_RECORD_LOST, 0);
		put_u64(&synthesis.records, first->ids.items[0]);
		put_u64(&synthesis.records, owed);
		synthesis_end_record(&synthesis, start);
		TRY(flush(recorder, &synthesis));
	}
	totals->dropped += dropped;
	if (!totals->dropped || is_flight_recording(recorder->settings) ||
	    !(first->attr.read_format & PERF_FORMAT_LOST))
		return NULL;
	/* As perf does, these records then count every loss, those to full buffers included. */
	start = put_record_start(&synthesis.records, PERF_RECORD_LOST_SAMPLES, 0);
	put_u64(&synthesis.records, totals->lost + dropped);
	synthesis_end_record(&synthesis, start);
	TRY(text_check(&synthesis.records));
	return writer_add_records(&recorder->writer, synthesis.records.data,
	                          synthesis.records.length);
}

static struct pmukit_error *mention_losses(const struct record_totals *totals,
                                           struct notices *notices)
{
	double one_percent = (double)(totals->samples + totals->lost + totals->dropped) / 100;

	if (totals->lost)
		TRY(notices_add(notices, NOTICE_LOST_DATA, "raise -m, or sample less often",
		                "lost %" PRIu64
		                " samples or other records (%.1f%%) to full buffers",
		                totals->lost, (double)totals->lost / one_percent));
	if (totals->dropped)
		TRY(notices_add(notices, NOTICE_LOST_DATA, "lower -F, or raise -c",
		                "the kernel or the PMU dropped %" PRIu64
		                " sample%s (%.1f%%) although the buffers had room",
		                totals->dropped, totals->dropped == 1 ? "" : "s",
		                (double)totals->dropped / one_percent));
	if (totals->throttles)
		TRY(notices_add(notices, NOTICE_LOST_DATA, "lower -F, or raise -c",
		                "the kernel throttled sampling %" PRIu64
		                " time%s, so busy periods have too few samples",
		                totals->throttles, totals->throttles == 1 ? "" : "s"));
	return NULL;
}

static struct pmukit_error *mention_cpu_changes(struct recorder *recorder)
{
	bool have_changed;

	TRY(target_check_cpus(recorder->target, &have_changed));
	return have_changed ? notices_add(&recorder->notices, NOTICE_LOST_DATA, NULL,
	                                  "a CPU went offline or came online, "
	                                  "and has no samples from then on")
	                    : NULL;
}

struct pmukit_error *recorder_mark_end(struct recorder *recorder)
{
	if (recorder->settings->off_cpu)
		TRY(off_cpu_finish(&recorder->off_cpu, &recorder->notices));
	return empty_buffers(recorder);
}

struct pmukit_error *recorder_mark_start(struct recorder *recorder)
{
	if (!recorder->settings->off_cpu)
		return NULL;
	return off_cpu_describe_known(&recorder->off_cpu) ?: write_thread_states(recorder);
}

struct pmukit_error *recorder_stop(struct recorder *recorder)
{
	if (recorder->settings->off_cpu)
		TRY(off_cpu_finish(&recorder->off_cpu, &recorder->notices));
	samplers_disable(&recorder->samplers);
	TRY(empty_buffers(recorder));
	TRY(add_unreported_loss(recorder));
	TRY(mention_losses(&recorder->intake.totals, &recorder->notices));
	TRY(left_out_children_mention(&recorder->children, &recorder->notices));
	return mention_cpu_changes(recorder);
}

struct pmukit_error *recorder_finish_file(struct recorder *recorder)
{
	TRY(jit_watch_collect(&recorder->intake.jit, true));
	TRY(writer_finish(&recorder->writer));
	TRY(sampled_set_finish(&recorder->intake.sampled));
	recorder->intake.sampled.covers_everything |= recorder->settings->caches_unsampled;
	return held_files_finish(&recorder->intake.held, &recorder->intake.sampled);
}
