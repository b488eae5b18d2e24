/* Follows which threads are blocked, and looks at those that no sample has shown. */
#include "record/off_cpu.h"

#include "base/clock.h"
#include "count/task.h"
#include "record/blocked_thread.h"
#include "symbol/unwind_abi.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#define MOST_LOOKS_A_STEP 8
#define FEWEST_FORGOTTEN 64
#define TIME_FOR_A_WAKER (SECOND / 2000)
#define WAKERS_ON_CREDIT 1000
/* Where switches are sampled, the shorter waits have their share of those samples. */
#define WAIT_WORTH_A_LOOK (10 * MILLISECOND)
#define FIELDS_AFTER_TIME \
	(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* The CPUs' records come in no order, so only the latest time of each kind is kept. */
struct watched_thread {
	int32_t pid, tid;
	uint64_t switched_in, blocked, seen;
	bool has_ended, was_denied;
	bool is_outside; /* It only woke one that is recorded. */
};

void off_cpu_free(struct off_cpu *off_cpu)
{
	intern_table_free(&off_cpu->tids);
	vector_free(&off_cpu->threads);
	free(TAKE(off_cpu->scratch));
	text_free(&off_cpu->made.records);
}

static struct pmukit_error *find_thread(struct off_cpu *off_cpu, int32_t pid, int32_t tid,
                                        struct watched_thread **thread)
{
	uint32_t id;

	TRY(vector_reserve(&off_cpu->threads, off_cpu->threads.count + 1));
	TRY(intern_add(&off_cpu->tids, &tid, sizeof(tid), &id));
	*thread = &off_cpu->threads.items[id];
	if (id == off_cpu->threads.count)
		off_cpu->threads.items[off_cpu->threads.count++] =
			(struct watched_thread){ .tid = tid };
	(*thread)->pid = pid;
	(*thread)->has_ended = (*thread)->is_outside = false;
	return NULL;
}

static const struct written_event *event_with_id(const struct off_cpu *off_cpu, uint64_t id)
{
	/* Each event's descriptors were opened one after another. */
	vector_for_each(event, off_cpu->events)
		if (id >= event->ids.items[0] && id <= *vector_last(&event->ids))
			return event;
	return NULL;
}

size_t off_cpu_task_offset(const struct off_cpu *off_cpu, const struct perf_event_header *header)
{
	const uint64_t *words = (const void *)header;
	size_t count = header->size / sizeof(*words);
	const struct written_event *event;

	if (header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		event = event_with_id(off_cpu, words[count - 1]);
		return event ? header->size - sizeof(struct task_and_time) -
		                       sizeof(*words) *
		                               __builtin_popcountll(event->attr.sample_type &
		                                                    FIELDS_AFTER_TIME)
		             : 0;
	}
	event = header->type == PERF_RECORD_SAMPLE ? event_with_id(off_cpu, words[1]) : NULL;
	if (!event || event->attr.type != PERF_TYPE_SOFTWARE ||
	    (event->attr.config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
	     words[1] != off_cpu->state_event_id))
		return 0;
	/* A sample starts with its id and its address. */
	return sizeof(*header) + 2 * sizeof(*words);
}

static struct pmukit_error *see_record(struct off_cpu *off_cpu,
                                       const struct perf_event_header *header)
{
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	size_t offset = off_cpu_task_offset(off_cpu, header);
	struct watched_thread *thread;
	struct task_and_time at;

	if (is_sample && off_cpu->wake_ups_plus_one &&
	    event_with_id(off_cpu, *(const uint64_t *)(header + 1)) ==
	            &off_cpu->events->items[off_cpu->wake_ups_plus_one])
		off_cpu->wakers_paid_until =
			MAX(off_cpu->wakers_paid_until, off_cpu->last_look) + TIME_FOR_A_WAKER;
	if (!offset)
		return NULL;
	memcpy(&at, (const char *)header + offset, sizeof(at));
	if (at.tid <= 0)
		return NULL;
	TRY(find_thread(off_cpu, at.pid, at.tid, &thread));
	if (is_sample)
		thread->seen = MAX(thread->seen, at.time);
	else if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		thread->switched_in = MAX(thread->switched_in, at.time);
	else if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		thread->blocked = MAX(thread->blocked, at.time);
	return NULL;
}

static void see_exit(struct off_cpu *off_cpu, const struct perf_event_header *header)
{
	const int32_t *tid = (const int32_t *)(header + 1) + 2;
	uint32_t id;

	if (intern_find(&off_cpu->tids, tid, sizeof(*tid), &id))
		off_cpu->threads.items[id].has_ended = true;
	off_cpu->ended_threads++;
}

/* Gives a waker that is not recorded its name. */
static struct pmukit_error *see_wake_up(struct off_cpu *off_cpu,
                                        const struct perf_event_header *header, bool *is_kept)
{
	const struct wake_up_sample {
		uint64_t id, ip;
		int32_t pid, tid;
		uint64_t time, cpu, period;
		uint32_t size;
		uint8_t data[];
	} *sample = (const void *)(header + 1);
	const struct written_event *event = event_with_id(off_cpu, sample->id);
	AUTO_TEXT struct text name = { 0 };
	struct watched_thread *waker;
	uint32_t id;
	bool exists;

	if (event != &off_cpu->events->items[off_cpu->wake_ups_plus_one - 1])
		return NULL;
	*is_kept = intern_find(&off_cpu->tids, sample->data + off_cpu->woken_offset,
	                       sizeof(int32_t), &id) &&
	           !off_cpu->threads.items[id].is_outside;
	if (!*is_kept || sample->tid <= 0 ||
	    intern_find(&off_cpu->tids, &sample->tid, sizeof(sample->tid), &id))
		return NULL;
	TRY(find_thread(off_cpu, sample->pid, sample->tid, &waker));
	waker->is_outside = true;
	off_cpu->ended_threads++;
	TRY(task_name(sample->tid, &name, &exists));
	if (exists)
		synthesize_name(&off_cpu->made, sample->pid, sample->tid, text_string(&name));
	return NULL;
}

struct pmukit_error *off_cpu_see_records(struct off_cpu *off_cpu, struct text *records)
{
	size_t kept = 0;

	for (size_t at = 0, size; at < records->length; at += size) {
		const struct perf_event_header *header = (const void *)(records->data + at);
		bool is_kept = true;

		size = header->size ?: records->length - at;
		if (header->type == PERF_RECORD_EXIT)
			see_exit(off_cpu, header);
		else if (header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_SWITCH ||
		         header->type == PERF_RECORD_SWITCH_CPU_WIDE)
			TRY(see_record(off_cpu, header));
		if (header->type == PERF_RECORD_SAMPLE && off_cpu->woken_offset)
			TRY(see_wake_up(off_cpu, header, &is_kept));
		if (is_kept && kept < at)
			memmove(records->data + kept, header, size);
		kept += is_kept ? size : 0;
	}
	text_truncate(records, kept);
	return NULL;
}

static void put_state(struct off_cpu *off_cpu, int32_t pid, int32_t tid,
                      const struct blocked_thread *thread)
{
	struct text *bytes = &off_cpu->made.records;
	const struct unwind_abi *abi = off_cpu->abi;
	size_t start = put_record_start(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	size_t stack_size = abi ? thread->stack_size : 0;

	put_u64(bytes, off_cpu->state_event_id);
	put_u64(bytes, thread->ip);
	put_u32(bytes, pid);
	put_u32(bytes, tid);
	put_u64(bytes, thread->time);
	put_u64(bytes, thread->state);
	put_u64(bytes, 0); /* perf unwinds only samples that have a call chain. */
	put_u64(bytes, !stack_size        ? PERF_SAMPLE_REGS_ABI_NONE
	               : thread->sp >> 32 ? PERF_SAMPLE_REGS_ABI_64
	                                  : PERF_SAMPLE_REGS_ABI_32);
	if (stack_size) {
		put_u64(bytes, abi->stack_pointer < abi->program_counter ? thread->sp : thread->ip);
		put_u64(bytes, abi->stack_pointer < abi->program_counter ? thread->ip : thread->sp);
		put_u64(bytes, stack_size);
		text_add_bytes(bytes, thread->stack, stack_size);
	}
	put_u64(bytes, stack_size);
	put_record_end(bytes, start);
}

static int recorded_clock(const struct off_cpu *off_cpu)
{
	return off_cpu->events->items[off_cpu->state_event].attr.clockid;
}

uint64_t off_cpu_now(const struct off_cpu *off_cpu)
{
	return clock_time(recorded_clock(off_cpu));
}

static struct pmukit_error *put_mark(struct off_cpu *off_cpu, enum recording_mark mark)
{
	AUTO_FREE struct blocked_thread *nobody = calloc(1, sizeof(*nobody));

	TRY_ALLOC(nobody);
	nobody->time = off_cpu_now(off_cpu);
	nobody->state = (enum thread_state)mark;
	put_state(off_cpu, 0, 0, nobody);
	return text_check(&off_cpu->made.records);
}

struct pmukit_error *off_cpu_pause(struct off_cpu *off_cpu, bool pauses)
{
	off_cpu->is_paused = pauses;
	off_cpu->wakers_are_off = false;
	return put_mark(off_cpu, pauses ? MARK_PAUSED : MARK_RESUMED);
}

static struct pmukit_error *look_at(struct off_cpu *off_cpu, struct watched_thread *thread,
                                    bool is_first)
{
	if (!off_cpu->scratch)
		TRY_ALLOC(off_cpu->scratch = malloc(sizeof(*off_cpu->scratch)));

	struct blocked_thread *found = off_cpu->scratch;
	bool is_known =
		blocked_thread_read(thread->pid, thread->tid, recorded_clock(off_cpu), found);

	thread->seen = found->time;
	off_cpu->denied_threads += found->is_denied && !thread->was_denied;
	thread->was_denied |= found->is_denied;
	if (is_known && (is_first || found->state != THREAD_RUNNING))
		put_state(off_cpu, thread->pid, thread->tid, found);
	return text_check(&off_cpu->made.records);
}

static struct pmukit_error *describe_thread(struct off_cpu *off_cpu, int pid, int tid)
{
	struct watched_thread *thread;

	TRY(find_thread(off_cpu, pid, tid, &thread));
	return look_at(off_cpu, thread, true);
}

struct pmukit_error *off_cpu_describe_existing(struct off_cpu *off_cpu, const struct target *target)
{
	AUTO_VECTOR struct task_ids pids = { 0 };

	vector_for_each(thread, &target->threads) {
		int pid;

		TRY(task_process(thread->tid, &pid));
		if (pid)
			TRY(describe_thread(off_cpu, pid, thread->tid));
	}
	if (target->kind == TARGET_CPUS)
		TRY(task_list_processes(&pids));
	vector_for_each(pid, &pids) {
		AUTO_VECTOR struct task_ids tids = { 0 };

		TRY(task_list_threads(*pid, &tids));
		vector_for_each(tid, &tids)
			TRY(describe_thread(off_cpu, *pid, *tid));
	}
	return NULL;
}

struct pmukit_error *off_cpu_describe_known(struct off_cpu *off_cpu)
{
	if (off_cpu->is_paused)
		TRY(put_mark(off_cpu, MARK_PAUSED));
	vector_for_each(thread, &off_cpu->threads)
		if (!thread->has_ended && !thread->is_outside)
			TRY(look_at(off_cpu, thread, true));
	return NULL;
}

/* A thread's last switch may be read after its exit, and then looks like a new thread's. */
static bool is_gone(const struct watched_thread *thread)
{
	return syscall(SYS_tgkill, thread->pid, thread->tid, 0) && errno == ESRCH;
}

static struct pmukit_error *forget_ended(struct off_cpu *off_cpu)
{
	size_t kept = 0;
	uint32_t id;

	intern_table_free(&off_cpu->tids);
	vector_for_each(thread, &off_cpu->threads) {
		if (thread->has_ended || thread->is_outside || is_gone(thread))
			continue;
		TRY(intern_add(&off_cpu->tids, &thread->tid, sizeof(thread->tid), &id));
		off_cpu->threads.items[kept++] = *thread;
	}
	off_cpu->threads.count = kept;
	off_cpu->ended_threads = 0;
	return NULL;
}

/*
 * With a frequency, the kernel would go on skipping wake-ups long after a burst, and the rare ones
 * matter most. So all are sampled, and the event rests whenever that has been too many.
 */
static void thin_wakers(struct off_cpu *off_cpu, const struct samplers *samplers, uint64_t now)
{
	uint64_t credit = off_cpu->wakers_are_off ? WAKERS_ON_CREDIT / 2 : WAKERS_ON_CREDIT;
	bool is_in_debt = off_cpu->wakers_paid_until > now + credit * TIME_FOR_A_WAKER;

	if (off_cpu->is_paused || is_in_debt == off_cpu->wakers_are_off)
		return;
	off_cpu->wakers_are_off = is_in_debt;
	vector_for_each(sampler, &samplers->all)
		if (sampler->event == off_cpu->wake_ups_plus_one)
			ioctl(sampler->fd,
			      is_in_debt ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

struct pmukit_error *off_cpu_look(struct off_cpu *off_cpu, const struct samplers *samplers)
{
	uint64_t now = off_cpu_now(off_cpu);
	uint64_t patience = off_cpu->samples_switches ? WAIT_WORTH_A_LOOK : 0;
	size_t looks = 0;

	thin_wakers(off_cpu, samplers, now);
	if (now - off_cpu->last_look < OFF_CPU_STEP_MS * MILLISECOND / 2)
		return NULL;
	off_cpu->last_look = now;
	if (off_cpu->ended_threads > off_cpu->threads.count / 2 + FEWEST_FORGOTTEN)
		TRY(forget_ended(off_cpu));
	for (size_t left = off_cpu->threads.count; left && looks < MOST_LOOKS_A_STEP; left--) {
		struct watched_thread *thread =
			&off_cpu->threads.items[off_cpu->next_thread++ % off_cpu->threads.count];

		if (thread->has_ended || thread->blocked <= thread->switched_in ||
		    thread->seen > thread->switched_in || thread->blocked + patience > now)
			continue;
		TRY(look_at(off_cpu, thread, false));
		looks++;
	}
	return NULL;
}

struct pmukit_error *off_cpu_finish(struct off_cpu *off_cpu, struct notices *notices)
{
	TRY(put_mark(off_cpu, MARK_END));
	if (!off_cpu->denied_threads)
		return NULL;
	return notices_add(notices, NOTICE_BROKEN_STACKS,
	                   "start the program under record, run as root, or set the sysctl "
	                   "kernel.yama.ptrace_scope to 0",
	                   "may not read the stacks of %" PRIu64 " blocked thread%s",
	                   off_cpu->denied_threads, off_cpu->denied_threads == 1 ? "" : "s");
}
