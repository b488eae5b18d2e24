#include "record/baseline.h"

#include "base/bisect.h"
#include "base/clock.h"
#include "count/cgroup.h"
#include <errno.h>
#include <signal.h>

#define RECENT_TIME SECOND
#define SWEEP_INTERVAL (10 * SECOND)
/* The kernel reports no unmapping, so old mappings of data are dropped to make room. */
#define MOST_MAPPINGS 4096
#define FEW_CGROUP_BYTES (1 << 20)
#define CGROUP_NAME_OFFSET 16
#define MMAP_NAME_OFFSET 40
#define MMAP2_NAME_OFFSET 72
#define NAME_SIZE 16

struct known_thread {
	int32_t id, pid;
	char name[NAME_SIZE];
	uint64_t missing_since;
};

struct known_process {
	int32_t id;
	size_t thread_count, mapping_count;
	struct text mappings; /* Records without their sample ids. */
};

struct recent_record {
	uint64_t time, arrival;
	size_t order;
	struct perf_event_header *record;
};

/* What the records of tasks start with. */
struct task_fields {
	struct perf_event_header header;
	union {
		struct {
			int32_t pid, parent_pid, tid, parent_tid;
		} fork;
		struct {
			int32_t pid, tid;
			uint64_t start, length;
		} map;
	};
};

void baseline_free(struct baseline *baseline)
{
	vector_for_each(process, &baseline->processes)
		text_free(&process->mappings);
	vector_for_each(recent, &baseline->recent)
		free(recent->record);
	vector_free(&baseline->threads);
	vector_free(&baseline->processes);
	vector_free(&baseline->recent);
	text_free(&baseline->cgroups);
}

/* NULL if the vector has none with that id. */
#define find_by_id(vector, wanted) \
	({ \
		size_t at_ = vector_partition(item, vector, item->id < (wanted)); \
		at_ < (vector)->count && (vector)->items[at_].id == (wanted) \
			? &(vector)->items[at_] \
			: NULL; \
	})

bool baseline_has_thread(const struct baseline *baseline, int32_t tid)
{
	return find_by_id(&baseline->threads, tid);
}

static struct pmukit_error *add_process(struct baseline *baseline, int32_t pid,
                                        struct known_process **process)
{
	if (!find_by_id(&baseline->processes, pid))
		TRY(vector_insert(&baseline->processes,
		                  vector_partition(item, &baseline->processes, item->id < pid),
		                  (struct known_process){ .id = pid }));
	*process = find_by_id(&baseline->processes, pid);
	return NULL;
}

static void remove_thread(struct baseline *baseline, int32_t tid)
{
	struct known_thread *thread = find_by_id(&baseline->threads, tid);
	struct known_process *process =
		thread ? find_by_id(&baseline->processes, thread->pid) : NULL;

	if (thread)
		vector_remove(&baseline->threads, thread);
	if (process && !--process->thread_count) {
		text_free(&process->mappings);
		vector_remove(&baseline->processes, process);
	}
}

static struct pmukit_error *name_thread(struct baseline *baseline, int32_t pid, int32_t tid,
                                        const char *name)
{
	struct known_thread named = { .id = tid, .pid = pid };
	struct known_thread *thread = find_by_id(&baseline->threads, tid);
	struct known_process *process;

	memcpy(named.name, name, strnlen(name, NAME_SIZE - 1));
	if (thread && thread->pid == pid) {
		*thread = named;
		return NULL;
	}
	remove_thread(baseline, tid);
	TRY(add_process(baseline, pid, &process));
	process->thread_count++;
	return vector_insert(&baseline->threads,
	                     vector_partition(item, &baseline->threads, item->id < tid), named);
}

static struct pmukit_error *fold_fork(struct baseline *baseline, const struct task_fields *record)
{
	const struct known_thread *forker = find_by_id(&baseline->threads, record->fork.parent_tid);

	TRY(name_thread(baseline, record->fork.pid, record->fork.tid, forker ? forker->name : ""));

	struct known_process *child = find_by_id(&baseline->processes, record->fork.pid);
	const struct known_process *parent =
		find_by_id(&baseline->processes, record->fork.parent_pid);

	if (!child || !parent || child == parent)
		return NULL;
	child->mapping_count = parent->mapping_count;
	text_truncate(&child->mappings, 0);
	text_add_bytes(&child->mappings, text_string(&parent->mappings), parent->mappings.length);
	return text_check(&child->mappings);
}

static struct pmukit_error *fold_name(struct baseline *baseline, const struct task_fields *record)
{
	TRY(name_thread(baseline, record->map.pid, record->map.tid,
	                (const char *)record + offsetof(struct task_fields, map.start)));

	struct known_process *process = find_by_id(&baseline->processes, record->map.pid);

	if (process && record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		text_truncate(&process->mappings, 0);
		process->mapping_count = 0;
	}
	return NULL;
}

/* Adds a record up to the end of its name, which is all that comes before its sample id. */
static void add_body(struct text *bodies, const struct perf_event_header *record,
                     size_t name_offset)
{
	size_t start = bodies->length;

	text_add_bytes(bodies, record, name_offset);
	put_padded(bodies, (const char *)record + name_offset, sizeof(uint64_t));
	put_record_end(bodies, start);
}

static struct pmukit_error *fold_mapping(struct baseline *baseline, const struct task_fields *added)
{
	struct known_process *process;
	size_t kept = 0, size;

	/* It outlives the process unless some thread is known. */
	if (added->map.pid >= 0 && !find_by_id(&baseline->processes, added->map.pid))
		TRY(name_thread(baseline, added->map.pid, added->map.tid, ""));
	TRY(add_process(baseline, added->map.pid, &process));
	for (size_t at = 0; at < process->mappings.length; at += size) {
		const struct task_fields *old = (const void *)(process->mappings.data + at);
		bool is_covered =
			old->map.start >= added->map.start &&
			old->map.start + old->map.length <= added->map.start + added->map.length;

		size = old->header.size;
		if (is_covered || (process->mapping_count >= MOST_MAPPINGS &&
		                   old->header.misc & PERF_RECORD_MISC_MMAP_DATA)) {
			process->mapping_count--;
			continue;
		}
		if (kept != at)
			memmove(process->mappings.data + kept, old, size);
		kept += size;
	}
	text_truncate(&process->mappings, kept);
	process->mapping_count++;
	add_body(&process->mappings, &added->header,
	         added->header.type == PERF_RECORD_MMAP ? MMAP_NAME_OFFSET : MMAP2_NAME_OFFSET);
	return text_check(&process->mappings);
}

static struct pmukit_error *fold_record(struct baseline *baseline, const struct task_fields *record)
{
	switch (record->header.type) {
	case PERF_RECORD_FORK:
		return fold_fork(baseline, record);
	case PERF_RECORD_EXIT:
		remove_thread(baseline, record->fork.tid);
		return NULL;
	case PERF_RECORD_COMM:
		return fold_name(baseline, record);
	default:
		return fold_mapping(baseline, record);
	}
}

static int compare_times(const void *a, const void *b)
{
	const struct recent_record *first = a, *second = b;

	return COMPARE(first->time, second->time) ?: COMPARE(first->order, second->order);
}

/* Those that arrived before the horizon, and any that happened before one of them. */
static struct pmukit_error *fold_until(struct baseline *baseline, uint64_t horizon)
{
	struct pmukit_error *error = NULL;
	size_t count = 0;

	vector_sort(&baseline->recent, compare_times);
	for (size_t i = 0; i < baseline->recent.count; i++) {
		baseline->recent.items[i].order = i;
		count = baseline->recent.items[i].arrival < horizon ? i + 1 : count;
	}
	for (size_t i = 0; i < count; i++) {
		error = error ?: fold_record(baseline, (void *)baseline->recent.items[i].record);
		free(baseline->recent.items[i].record);
	}
	baseline->recent.count -= count;
	for (size_t i = 0; i < baseline->recent.count; i++) {
		baseline->recent.items[i] = baseline->recent.items[i + count];
		baseline->recent.items[i].order = i;
	}
	return error;
}

struct pmukit_error *baseline_fold_all(struct baseline *baseline)
{
	return fold_until(baseline, UINT64_MAX);
}

/* An exit goes unreported if its record is lost, or the task was not followed. */
static void sweep(struct baseline *baseline, uint64_t horizon)
{
	for (size_t i = baseline->threads.count; i-- > 0;) {
		struct known_thread *thread = &baseline->threads.items[i];

		if (thread->missing_since && thread->missing_since < horizon)
			remove_thread(baseline, thread->id);
		else if (!thread->missing_since && thread->id > 0 && kill(thread->id, 0) < 0 &&
		         errno == ESRCH)
			thread->missing_since = monotonic_time();
	}
}

/* Nor is the end of a cgroup reported. */
static void sweep_cgroups(struct baseline *baseline)
{
	struct text all = baseline->cgroups;
	const struct perf_event_header *body;

	if (all.length < 2 * baseline->swept_cgroup_bytes + FEW_CGROUP_BYTES)
		return;
	baseline->cgroups = (struct text){ 0 };
	for (size_t at = 0; at < all.length; at += body->size) {
		AUTO_CLOSE int fd = -1;

		body = (const void *)(all.data + at);
		pmukit_error_free(cgroup_open(all.data + at + CGROUP_NAME_OFFSET, &fd));
		if (fd >= 0)
			text_add_bytes(&baseline->cgroups, body, body->size);
	}
	baseline->swept_cgroup_bytes = baseline->cgroups.length;
	text_free(&all);
}

static bool changes_tasks(uint32_t type)
{
	return type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}

struct pmukit_error *baseline_add(struct baseline *baseline, const struct perf_event_attr *tracker,
                                  const char *records, size_t size, uint64_t arrival)
{
	const struct perf_event_header *header;

	for (size_t at = 0; at < size; at += header->size) {
		header = (const void *)(records + at);
		if (header->type == PERF_RECORD_CGROUP)
			add_body(&baseline->cgroups, header, CGROUP_NAME_OFFSET);
		if (!changes_tasks(header->type))
			continue;
		TRY(vector_push(&baseline->recent,
		                (struct recent_record){ sample_id_time(tracker, header), arrival,
		                                        baseline->recent.count, NULL }));

		void *copy = vector_last(&baseline->recent)->record = malloc(header->size);

		baseline->recent.count -= !copy;
		TRY_ALLOC(copy);
		memcpy(copy, header, header->size);
	}
	if (arrival < baseline->next_fold || arrival < RECENT_TIME)
		return NULL;
	baseline->next_fold = arrival + RECENT_TIME / 4;
	if (arrival >= baseline->next_sweep) {
		baseline->next_sweep = arrival + SWEEP_INTERVAL;
		sweep(baseline, arrival - RECENT_TIME);
		sweep_cgroups(baseline);
	}
	return fold_until(baseline, arrival - RECENT_TIME);
}

static void describe_bodies(const struct text *bodies, const int32_t *pid,
                            struct synthesis *synthesis)
{
	struct text *records = &synthesis->records;
	const struct perf_event_header *body;

	for (size_t at = 0; at < bodies->length; at += body->size) {
		size_t start = records->length;

		body = (const void *)(bodies->data + at);
		text_add_bytes(records, body, body->size);
		/* A child has its parent's records. */
		if (pid && *pid >= 0 && !records->failed)
			memcpy(records->data + start + sizeof(*body), (int32_t[]){ *pid, *pid },
			       2 * sizeof(*pid));
		synthesis_end_record(synthesis, start);
	}
}

struct pmukit_error *baseline_describe(const struct baseline *baseline, struct synthesis *synthesis)
{
	TRY(text_check(&baseline->cgroups));
	describe_bodies(&baseline->cgroups, NULL, synthesis);
	vector_for_each(thread, &baseline->threads)
		if (*thread->name)
			synthesize_name(synthesis, thread->pid, thread->id, thread->name);
	vector_for_each(process, &baseline->processes)
		describe_bodies(&process->mappings, &process->id, synthesis);
	vector_for_each(recent, &baseline->recent)
		text_add_bytes(&synthesis->records, recent->record, recent->record->size);
	return text_check(&synthesis->records);
}
