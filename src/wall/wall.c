/* Follows each thread through the records, in time order. */
#include "wall/wall.h"

#include "base/clock.h"
#include "output/number.h"
#include "profile/replay.h"
#include "profile/snapshot.h"
#include "profile/stacks.h"
#include "tracepoint/tracepoints.h"
#include "wall/event_roles.h"
#include "wall/summary.h"
#include "wall/wait_stack.h"

/* Of a tracepoint's common_flags, and of sched_switch's prev_state. */
#define IN_HARD_INTERRUPT 0x08
#define IN_SOFT_INTERRUPT 0x10
#define STATE_LETTERS 0xff
#define STATE_IS_DEAD 0x30

struct thread_slot {
	struct thread_time *thread;
	bool has_ended; /* A thread leaves its CPU once more after it exits. */
	uint64_t life, time_running;
};

struct wall {
	struct analysis *analysis;
	const struct filter *filter;
	struct wall_summary *summary;
	enum event_role *roles;
	bool has_switch_records, has_spans;
	uint64_t latest_time;

	struct frame_table frames;
	struct tally tally;
	struct timekeeper keeper;
	struct wait_stacks stacks;
	struct tracepoints *tracepoints;
	struct intern_table tids, comms;
	VECTOR(struct thread_slot) slots; /* By interned tid. */
	struct task_cache tasks;
};

static void thread_free(struct thread_time *thread)
{
	vector_free(&thread->early_waits);
	vector_free(&thread->delays);
	free(thread);
}
DEFINE_AUTO_POINTER(thread_free, struct thread_time)

static void wall_free(struct wall *wall)
{
	vector_for_each(slot, &wall->slots)
		thread_free_at(&slot->thread);
	vector_free(&wall->slots);
	intern_table_free(&wall->tids);
	intern_table_free(&wall->comms);
	tracepoints_free(wall->tracepoints);
	wait_stacks_free(&wall->stacks);
	word_table_free(&wall->keeper.waker_stacks);
	tally_free(&wall->tally);
	frame_table_free(&wall->frames);
	free(wall->roles);
	free(wall);
}
DEFINE_AUTO_POINTER(wall_free, struct wall)

static struct pmukit_error *keep_comm(struct wall *wall, const struct task_view *task,
                                      const char **comm)
{
	char buffer[COMM_BUFFER_SIZE];
	uint32_t id;

	*comm = task_comm(task, buffer);
	if (task->comm)
		return NULL;
	TRY(intern_add(&wall->comms, buffer, strlen(buffer), &id));
	*comm = wall->comms.keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *find_slot(struct wall *wall, int32_t tid, struct thread_slot **slot)
{
	uint32_t id;

	TRY(vector_reserve(&wall->slots, wall->slots.count + 1));
	TRY(intern_add(&wall->tids, &tid, sizeof(tid), &id));
	if (id == wall->slots.count)
		wall->slots.items[wall->slots.count++] = (struct thread_slot){ 0 };
	*slot = &wall->slots.items[id];
	return NULL;
}

/*
 * A thread that is met for the first time begins in that state. `*found` is NULL for the idle task,
 * and for one that has ended.
 */
static struct pmukit_error *find_thread(struct wall *wall, const struct task_view *task,
                                        enum thread_state state, struct thread_time **found)
{
	struct thread_slot *slot;

	*found = NULL;
	if (task->tid <= 0)
		return NULL;
	TRY(find_slot(wall, task->tid, &slot));
	if (slot->has_ended)
		return NULL;
	if (!slot->thread) {
		TRY_ALLOC(slot->thread = calloc(1, sizeof(*slot->thread)));
		slot->thread->pid = task->pid;
		slot->thread->tid = task->tid;
		slot->thread->state = state;
		slot->thread->since = task->time;
	}
	*found = slot->thread;
	if (task->pid != NO_ID)
		slot->thread->pid = task->pid;
	return slot->thread->comm && !task->comm ? NULL
	                                         : keep_comm(wall, task, &slot->thread->comm);
}

static bool is_wanted(const struct wall *wall, const struct thread_time *thread)
{
	return thread && filter_keeps_thread(wall->filter, thread->comm, thread->pid, thread->tid);
}

static struct pmukit_error *end_thread(struct wall *wall, struct thread_slot *slot, uint64_t time)
{
	AUTO_POINTER(thread_free) struct thread_time *thread = TAKE(slot->thread);

	slot->has_ended = true;
	if (!thread)
		return NULL;
	if (wall->has_spans)
		TRY(thread_time_settle(&wall->keeper, thread, time));
	slot->life += thread->life;
	slot->time_running += thread->time_running;
	return is_wanted(wall, thread) ? wall_summary_add(wall->summary, thread) : NULL;
}

static struct pmukit_error *switch_thread(struct wall *wall, const struct task_view *task,
                                          enum thread_state state)
{
	struct thread_time *thread;

	TRY(find_thread(wall, task, THREAD_RUNNING, &thread));
	return thread ? thread_time_change(&wall->keeper, thread, state, task->time) : NULL;
}

static struct pmukit_error *see_change(struct wall *wall, const struct task_record *change,
                                       uint64_t time)
{
	const struct task_view *task =
		tasks_view(wall->analysis->tasks, &wall->tasks, change->pid, change->tid, time);
	bool is_exec = change->kind == TASK_COMM && change->misc & PERF_RECORD_MISC_COMM_EXEC;
	struct thread_time *thread;
	struct thread_slot *slot;

	if (change->tid <= 0 ||
	    !(is_exec || change->kind == TASK_FORK || change->kind == TASK_EXIT))
		return NULL;
	TRY(find_slot(wall, change->tid, &slot));
	if (is_exec && slot->thread)
		TRY(thread_time_settle(&wall->keeper, slot->thread, time));
	else
		TRY(end_thread(wall, slot, time));
	if (change->kind == TASK_EXIT)
		return NULL;
	slot->has_ended = false;
	return find_thread(wall, task, is_exec ? THREAD_RUNNING : THREAD_RUNNABLE, &thread);
}

static struct pmukit_error *see_record(void *context, const struct replayed_record *record,
                                       const struct task_view *task)
{
	struct wall *wall = context;

	if (!record->origin.time || !wall->has_spans)
		return NULL;
	wall->latest_time = MAX(wall->latest_time, record->origin.time);
	if (record->header.type != PERF_RECORD_SWITCH &&
	    record->header.type != PERF_RECORD_SWITCH_CPU_WIDE)
		return see_change(wall, &record->change, record->origin.time);

	struct context_switch change = context_switch_decode(record->bytes);

	return switch_thread(wall, task,
	                     !change.is_out        ? THREAD_RUNNING
	                     : change.is_preempted ? THREAD_RUNNABLE
	                                           : THREAD_OTHER);
}

static struct pmukit_error *key_of_sample(struct wall *wall, const struct sample *sample,
                                          const struct task_view *task, struct count_key *key)
{
	struct raw_stack stack = { 0 };

	if (wall->tally.options->detail == PROFILE_STACKS)
		TRY(sample_stack(wall->analysis, task, sample, &wall->stacks.unwound, &stack));
	return tally_key_of(&wall->tally, sample, task, stack, key);
}

/* With no switches recorded, a sample stands for its period of time. */
static struct pmukit_error *see_timeless(struct wall *wall, struct thread_time *thread,
                                         const struct sample *sample, const struct task_view *task,
                                         bool is_on_cpu)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct seen_stack seen = { .state = THREAD_RUNNING, .is_known = true };
	uint64_t nanoseconds = sample->period;

	if (is_on_cpu && attr->type != PERF_TYPE_SOFTWARE)
		nanoseconds = attr->freq && attr->sample_freq ? SECOND / attr->sample_freq : 0;
	TRY(is_on_cpu ? key_of_sample(wall, sample, task, &seen.key)
	              : wait_stack_read(&wall->stacks, sample, task, THREAD_OTHER, &seen));
	return thread_time_add(&wall->keeper, thread, &seen, sample->time, nanoseconds);
}

static struct pmukit_error *see_wake_up(struct wall *wall, const struct sample *sample,
                                        const struct task_view *task)
{
	uint64_t tid, flags;
	uint32_t id;

	TRY(tracepoints_number(wall->tracepoints, sample, "pid", &tid));
	TRY(tracepoints_number(wall->tracepoints, sample, "common_flags", &flags));
	if (!intern_find(&wall->tids, &(int32_t){ (int32_t)tid }, sizeof(int32_t), &id))
		return NULL;

	struct thread_time *thread = wall->slots.items[id].thread;

	if (!thread || thread->state <= THREAD_RUNNABLE)
		return NULL;
	/* Several events tell of one wake-up, so the wait is ended only when the thread next runs.
	 */
	if (!thread->woken) {
		thread->woken = sample->time;
		thread->waker =
			(struct waker){ flags & IN_HARD_INTERRUPT ? "[interrupt]" : "[softirq]",
			                NULL, NO_ID };
	}
	if (flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT) || !wall->keeper.by_waker ||
	    thread->waker.stack)
		return NULL;
	thread->waker.tid = task->tid;
	TRY(keep_comm(wall, task, &thread->waker.comm));
	return is_wanted(wall, thread)
	               ? waker_stack_read(&wall->stacks, sample, task, &thread->waker.stack)
	               : NULL;
}

static struct pmukit_error *see_sched_switch(struct wall *wall, const struct sample *sample,
                                             const struct task_view *task)
{
	uint64_t state, previous, next;
	struct thread_slot *slot;

	TRY(tracepoints_number(wall->tracepoints, sample, "prev_state", &state));
	TRY(tracepoints_number(wall->tracepoints, sample, "prev_pid", &previous));
	TRY(tracepoints_number(wall->tracepoints, sample, "next_pid", &next));
	TRY(switch_thread(wall, task, state & STATE_LETTERS ? THREAD_OTHER : THREAD_RUNNABLE));
	if (state & STATE_IS_DEAD) {
		TRY(find_slot(wall, (int32_t)previous, &slot));
		TRY(end_thread(wall, slot, sample->time));
	}
	return switch_thread(
		wall,
		tasks_view(wall->analysis->tasks, &wall->tasks, NO_ID, (int32_t)next, sample->time),
		THREAD_RUNNING);
}

/* Threads are followed through a pause, since their waits may outlast it. */
static struct pmukit_error *see_mark(struct wall *wall, uint64_t mark, uint64_t time)
{
	if (mark != (wall->keeper.is_paused ? MARK_RESUMED : MARK_PAUSED))
		return NULL;
	vector_for_each(slot, &wall->slots)
		if (slot->thread)
			TRY(thread_time_settle(&wall->keeper, slot->thread, time));
	wall->keeper.is_paused = mark == MARK_PAUSED;
	return NULL;
}

static struct pmukit_error *see_state(struct wall *wall, const struct sample *sample,
                                      const struct task_view *task)
{
	enum thread_state state = sample->address < THREAD_STATES ? sample->address : THREAD_OTHER;
	struct thread_time *thread;

	/* One that is not blocked shows by its next switch whether it was on a CPU. */
	TRY(find_thread(wall, task, state > THREAD_RUNNABLE ? THREAD_OTHER : THREAD_RUNNING,
	                &thread));
	if (!is_wanted(wall, thread) || state <= THREAD_RUNNABLE ||
	    thread->state <= THREAD_RUNNABLE || thread->seen.is_known)
		return NULL;
	TRY(wait_stack_read(&wall->stacks, sample, task, state, &thread->seen));
	thread->seen.is_from_proc = true;
	return NULL;
}

static struct pmukit_error *see_sample(void *context, const struct sample *sample,
                                       const struct task_view *task)
{
	struct wall *wall = context;
	enum event_role role = wall->roles[sample->event->index];
	struct thread_time *thread;
	struct count_key key;

	if (role != ROLE_PERF_OFF_CPU)
		wall->latest_time = MAX(wall->latest_time, sample->time);
	if (role == ROLE_NONE || (role == ROLE_PERF_OFF_CPU && wall->has_spans))
		return NULL;
	if (role == ROLE_WAKE_UP)
		return see_wake_up(wall, sample, task);
	if (role == ROLE_STATE)
		return sample->tid ? see_state(wall, sample, task)
		                   : see_mark(wall, sample->address, sample->time);
	TRY(find_thread(wall, task, THREAD_RUNNING, &thread));
	if (thread && sample->cgroup)
		thread->cgroup = tasks_cgroup(wall->analysis->tasks, sample->cgroup);
	if (!wall->has_spans)
		return thread && role != ROLE_SWITCH
		               ? see_timeless(wall, thread, sample, task, role == ROLE_ON_CPU)
		               : NULL;
	if (is_wanted(wall, thread) && role == ROLE_ON_CPU) {
		TRY(key_of_sample(wall, sample, task, &key));
		return thread_time_sample(&wall->keeper, thread, &key, sample->time);
	}
	if (is_wanted(wall, thread) && sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		TRY(thread_time_change(&wall->keeper, thread, THREAD_RUNNING, sample->time));
		TRY(wait_stack_read(&wall->stacks, sample, task, THREAD_OTHER, &thread->seen));
	}
	return role == ROLE_SCHED_SWITCH && !wall->has_switch_records
	               ? see_sched_switch(wall, sample, task)
	               : NULL;
}

static struct pmukit_error *assign_roles(struct wall *wall)
{
	const struct recording_header *header = wall->analysis->header;
	bool has_sched_switch = recording_has_role(header, ROLE_SCHED_SWITCH);

	TRY_ALLOC(wall->roles = calloc(header->events.count, sizeof(*wall->roles)));
	vector_for_each(event, &header->events) {
		enum event_role role = wall->roles[(*event)->index] = event_role_of(*event);

		if (role == ROLE_STATE && (*event)->attr.config1 > THREAD_STATE_VERSION)
			return error_new(PMUKIT_UNSUPPORTED, "%s is from a later version of pmukit",
			                 header->path);
		wall->has_switch_records |= (*event)->attr.context_switch;
		wall->summary->has_wake_ups |= role == ROLE_WAKE_UP;
	}
	wall->has_spans = wall->has_switch_records || has_sched_switch;
	if (!recording_has_wall_time(header))
		return error_new(
			PMUKIT_INVALID,
			"%s does not say when threads left their CPUs; record with --off-cpu",
			header->path);
	if (wall->filter->cpus.count)
		return error_new(PMUKIT_INVALID,
		                 "a blocked thread is on no CPU, so --wall cannot take --cpu");
	if (!wall->has_spans && (wall->tally.options->time_step || wall->filter->times.count))
		return error_new(PMUKIT_INVALID,
		                 "%s has only the totals of its waits, and not their times",
		                 header->path);
	return has_sched_switch || wall->summary->has_wake_ups
	               ? tracepoints_create(wall->analysis, &wall->tracepoints)
	               : NULL;
}

static bool is_idle(const struct thread_slot *slot, double least_busy)
{
	return (double)slot->time_running < (double)slot->life * least_busy / 100;
}

static struct pmukit_error *leave_out_idle(struct wall *wall, double least_busy,
                                           struct notices *notices)
{
	uint64_t all = 0, idle = 0;
	size_t count = 0;
	uint32_t id;

	vector_for_each(slot, &wall->slots) {
		all += slot->life;
		idle += is_idle(slot, least_busy ?: USUAL_LEAST_BUSY) ? slot->life : 0;
		count += is_idle(slot, least_busy ?: USUAL_LEAST_BUSY);
	}
	for (size_t i = 0; least_busy && i < wall->tally.contexts.keys.count; i++) {
		const struct sample_context *context = tally_context(&wall->tally, i);

		if (intern_find(&wall->tids, &context->tid, sizeof(context->tid), &id) &&
		    is_idle(&wall->slots.items[id], least_busy))
			tally_drop_context(&wall->tally, i);
	}
	if (least_busy ? !count : idle <= all / 2 || idle == all)
		return NULL;
	return notices_add(notices, least_busy ? NOTICE_FILTER : NOTICE_HINT,
	                   least_busy ? NULL : "--no-idle leaves them out",
	                   "%.0f%% of the time is %s %zu thread%s that ran for under %g%% of it",
	                   percent_of(idle, all), least_busy ? "left out: that of" : "that of",
	                   count, count == 1 ? "" : "s", least_busy ?: USUAL_LEAST_BUSY);
}

struct pmukit_error *wall_read(struct named_stacks *named, struct wall_summary *summary,
                               struct analysis *analysis, const struct filter *filter,
                               const struct stack_options *stacks,
                               const struct wall_options *options, struct notices *notices)
{
	AUTO_POINTER(wall_free) struct wall *wall = calloc(1, sizeof(*wall));
	struct stack_options chosen = *stacks;

	TRY_ALLOC(wall);
	chosen.counting.is_wall_time = true;
	if (chosen.counting.detail == PROFILE_TOTALS)
		chosen.counting.detail = PROFILE_FLAT;
	wall->analysis = analysis;
	wall->filter = filter;
	wall->summary = summary;
	wall->frames.by_function = !stacks->naming.source_lines && !stacks->naming.inlined_calls;
	wall->keeper = (struct timekeeper){ .tally = &wall->tally, .by_waker = options->by_waker };
	wall->stacks.tally = &wall->tally;
	tally_start(&wall->tally, analysis, filter, &chosen.counting, &wall->frames);
	TRY(assign_roles(wall));
	if (options->by_waker && !summary->has_wake_ups)
		return error_new(PMUKIT_INVALID,
		                 "%s has no wake-ups; record with --off-cpu as root",
		                 analysis->header->path);
	TRY(analysis_replay_all(analysis, &(struct replay_visitor){ .sample = see_sample,
	                                                            .record = see_record,
	                                                            .context = wall,
	                                                            .retires_tasks = true }));
	vector_for_each(slot, &wall->slots)
		TRY(end_thread(wall, slot, wall->latest_time));
	TRY(leave_out_idle(wall, options->least_busy, notices));
	TRY(wall_summary_finish(summary, &wall->keeper, wall->has_spans, notices));
	return snapshot_take(&wall->tally, &chosen, true, named);
}
