/*
 * A task cannot pass a uprobe on to its children, so these watch whole CPUs. The tracker drops the
 * hits of processes that it does not know.
 */
#include "heap/probes.h"

#include "count/syscall.h"
#include "machine/pmu.h"
#include <errno.h>
#include <sys/ioctl.h>

#define RING_PAGES 4096
#define STACK_WORDS 96
#define IS_RETURN_PROBE 1
/* ax, si, di, bp, sp and ip, by perf's numbers for them. */
#define REGISTERS (BIT(0) | BITS(4, 8))

struct probe_sample {
	struct perf_event_header header;
	uint64_t id;
	uint32_t pid, tid;
	uint64_t time, abi;
	uint64_t result, second, first, frame_pointer, stack_pointer, ip;
	/* Only on entering a function that allocates. */
	uint64_t stack_size, stack[STACK_WORDS], copied;
};

struct probe_hit {
	uint64_t time, stack_pointer;
	uint64_t first, second; /* The arguments, or the result. */
	uint64_t stack;
	uint32_t pid, tid, probe;
};

static void close_probes(struct heap_probes *probes)
{
	vector_for_each(ring, &probes->rings)
		ring_unmap(ring);
	vector_for_each(fd, &probes->fds)
		close(*fd);
	vector_free(&probes->rings);
	vector_free(&probes->fds);
}

void heap_probes_free(struct heap_probes *probes)
{
	close_probes(probes);
	linked_allocator_free(&probes->allocator);
	intern_table_free(&probes->ids);
	intern_table_free(&probes->tids);
	vector_free(&probes->probe_of_id);
	vector_free(&probes->hits);
	vector_free(&probes->calls);
	text_free(&probes->records);
}

static const struct linked_function *function_of(const struct heap_probes *probes, uint32_t probe)
{
	return &probes->allocator.functions.items[probe / 2];
}

static bool takes_stack(const struct heap_probes *probes, uint32_t probe)
{
	return !(probe & IS_RETURN_PROBE) && function_of(probes, probe)->role != ROLE_FREE;
}

/* The first probe on each CPU has its ring. */
static struct pmukit_error *open_probe(struct heap_probes *probes, uint32_t type, int cpu,
                                       uint32_t probe, int *ring_fd)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = probe & IS_RETURN_PROBE,
		.uprobe_path = (uintptr_t)probes->allocator.path,
		.probe_offset = function_of(probes, probe)->file_offset,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		               PERF_SAMPLE_REGS_USER |
		               (takes_stack(probes, probe) ? PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = REGISTERS,
		.sample_stack_user = STACK_WORDS * sizeof(uint64_t),
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_open(&attr, 0, -1, cpu, -1, 0);
	uint64_t kernel_id;
	uint32_t id;

	if (fd < 0)
		return error_system(-fd, "the kernel refuses a uprobe");
	TRY(vector_push(&probes->fds, fd));
	if (*ring_fd < 0) {
		TRY(vector_push(&probes->rings, (struct ring){ 0 }));
		*ring_fd = fd;
		errno = ring_map(vector_last(&probes->rings), fd, RING_PAGES);
	} else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring_fd) == 0) {
		errno = 0;
	}
	if (errno || ioctl(fd, PERF_EVENT_IOC_ID, &kernel_id) != 0)
		return error_system(errno, "cannot give a uprobe its buffer");
	TRY(intern_add(&probes->ids, &kernel_id, sizeof(kernel_id), &id));
	return vector_push(&probes->probe_of_id, probe);
}

static struct pmukit_error *open_probes(struct heap_probes *probes, struct machine *machine)
{
	const struct pmu_vector *pmus;
	const struct pmu *uprobe = NULL;
	struct cpu_list cpus;

	TRY(machine_pmus(machine, &pmus));
	vector_for_each(pmu, pmus)
		uprobe = strcmp((*pmu)->name, "uprobe") ? uprobe : *pmu;
	if (!uprobe)
		return error_new(PMUKIT_UNSUPPORTED, "this kernel has no uprobes");
	TRY(machine_online_cpus(machine, &cpus));
	for (size_t i = 0; i < cpus.count; i++) {
		int ring_fd = -1;

		for (uint32_t probe = 0; probe < 2 * probes->allocator.functions.count; probe++)
			if (!(probe & IS_RETURN_PROBE) ||
			    function_of(probes, probe)->role != ROLE_FREE)
				TRY(open_probe(probes, uprobe->type, cpus.items[i], probe,
				               &ring_fd));
	}
	return NULL;
}

struct pmukit_error *heap_probes_open(struct heap_probes *probes, const char *command,
                                      struct machine *machine, struct notices *notices)
{
	const struct linked_allocator *allocator = &probes->allocator;

	TRY(linked_allocator_find(&probes->allocator, command));
	if (!allocator->functions.count)
		return NULL;
	probes->drain_time = monotonic_time();

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *refusal = open_probes(probes, machine);

	if (!refusal)
		return notices_add(notices, NOTICE_FALLBACK, NULL,
		                   "%s has its own allocator, so uprobes log it: each call costs "
		                   "microseconds, "
		                   "in every process that runs this file",
		                   allocator->path);
	close_probes(probes);

	int number = pmukit_error_errno(refusal);

	return notices_add(notices, NOTICE_MISSING_NAMES,
	                   number == EACCES || number == EPERM
	                           ? "record as root, or link the allocator as a shared library"
	                           : "link the allocator as a shared library",
	                   "%s has its own allocator, whose blocks only uprobes could log, but %s",
	                   allocator->path, pmukit_error_message(refusal));
}

static struct pmukit_error *add_hit(struct heap_probes *probes, struct heap_tracker *tracker,
                                    const struct probe_sample *sample)
{
	uint32_t id;

	if (sample->header.size < offsetof(struct probe_sample, stack_size) ||
	    !intern_find(&probes->ids, &sample->id, sizeof(sample->id), &id))
		return NULL;

	uint32_t probe = probes->probe_of_id.items[id];
	uint64_t stack[1 + SPOOL_MOST_FRAMES] = { 0 };

	if (takes_stack(probes, probe) && sample->header.size == sizeof(*sample)) {
		struct entry_stack top = { sample->ip - function_of(probes, probe)->address,
			                   sample->stack_pointer, sample->frame_pointer,
			                   sample->stack,
			                   MIN(sample->copied / sizeof(uint64_t), STACK_WORDS) };

		TRY(linked_allocator_unwind(&probes->allocator, top, stack + 1));
		stack[0] = hash_bytes(stack, sizeof(stack));
		TRY(heap_tracker_add_stack(tracker, stack));
	}
	return vector_push(
		&probes->hits,
		(struct probe_hit){ sample->time, sample->stack_pointer,
	                            probe & IS_RETURN_PROBE ? sample->result : sample->first,
	                            sample->second, stack[0], sample->pid, sample->tid, probe });
}

static int compare_hits(const void *left, const void *right)
{
	return COMPARE(((const struct probe_hit *)left)->time,
	               ((const struct probe_hit *)right)->time);
}

struct pmukit_error *heap_probes_drain(struct heap_probes *probes, struct heap_tracker *tracker)
{
	uint64_t earlier = probes->drain_time;

	probes->drain_time = monotonic_time();
	probes->hits.count -= probes->next_hit;
	if (probes->next_hit)
		memmove(probes->hits.items, probes->hits.items + probes->next_hit,
		        probes->hits.count * sizeof(*probes->hits.items));
	probes->next_hit = 0;
	vector_for_each(ring, &probes->rings) {
		uint64_t latest = earlier;

		TRY(ring_take(ring, &probes->records));
		for (size_t at = 0; at < probes->records.length;) {
			const struct probe_sample *sample =
				(const void *)(probes->records.data + at);

			if (sample->header.type == PERF_RECORD_SAMPLE) {
				TRY(add_hit(probes, tracker, sample));
				latest = sample->time;
			}
			at += sample->header.size;
		}
		if (ring_may_owe_loss(ring, sizeof(struct probe_sample)) && !probes->loss_time)
			probes->loss_time = latest;
	}
	vector_sort(&probes->hits, compare_hits);
	return NULL;
}

uint64_t heap_probes_next_time(const struct heap_probes *probes)
{
	return probes->next_hit < probes->hits.count ? probes->hits.items[probes->next_hit].time
	                                             : UINT64_MAX;
}

static struct pmukit_error *finish_call(const struct heap_probes *probes,
                                        struct heap_tracker *tracker, const struct probe_hit *call,
                                        const struct probe_hit *result)
{
	enum allocator_role role = function_of(probes, call->probe)->role;
	uint64_t size = role == ROLE_SIZE_FIRST     ? call->first
	                : role == ROLE_SIZE_PRODUCT ? call->first * call->second
	                                            : call->second;

	if (role == ROLE_RESIZE && (result->first || !size))
		TRY(heap_tracker_apply_to_pid(tracker, call->pid,
		                              (struct spool_record){ SPOOL_FREE, .time = call->time,
		                                                     .values = &call->first }));
	if (!result->first)
		return NULL;
	return heap_tracker_apply_to_pid(
		tracker, call->pid,
		(struct spool_record){ SPOOL_ALLOCATE, .time = result->time,
	                               .values =
	                                       (uint64_t[]){ result->first, size, call->stack } });
}

/* An allocator's functions call each other, and only the outermost call counts. */
struct pmukit_error *heap_probes_apply_next(struct heap_probes *probes,
                                            struct heap_tracker *tracker)
{
	const struct probe_hit *hit = &probes->hits.items[probes->next_hit++];
	uint32_t id;

	TRY(intern_add(&probes->tids, &hit->tid, sizeof(hit->tid), &id));
	if (id == probes->calls.count)
		TRY(vector_push(&probes->calls, (struct probe_hit){ 0 }));

	struct probe_hit *call = &probes->calls.items[id];

	if (hit->stack_pointer <= call->stack_pointer)
		return NULL;

	bool has_returned = hit->probe & IS_RETURN_PROBE &&
	                    hit->stack_pointer == call->stack_pointer + sizeof(uint64_t);

	call->stack_pointer = 0;
	if (hit->probe & IS_RETURN_PROBE)
		return has_returned ? finish_call(probes, tracker, call, hit) : NULL;
	if (function_of(probes, hit->probe)->role == ROLE_FREE)
		return heap_tracker_apply_to_pid(tracker, hit->pid,
		                                 (struct spool_record){ SPOOL_FREE,
		                                                        .time = hit->time,
		                                                        .values = &hit->first });
	*call = *hit;
	return NULL;
}
