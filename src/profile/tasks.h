/*
 * Threads, their names and their address spaces over time. Records are applied in time order and
 * only ever add versions, so a sample can be placed whenever it is met, until they are retired.
 */
#pragma once

#include "perfdata/records.h"
#include "profile/address_space.h"

struct tasks;

/* A thread at one moment. */
struct task_view {
	const char *comm; /* NULL if the recording never names the thread. Equal names are one
	                     pointer. */
	const struct address_space *user, *kernel;
	int32_t pid, tid;
	uint64_t time; /* That moment. */
};

/* A view, and the times between which it holds. Zero it. */
struct task_cache {
	struct cached_view {
		struct task_view view;
		uint64_t from, until;
		uint64_t generation;
	} views[256];
};

MUST_CHECK struct pmukit_error *tasks_create(struct symbol_store *store, struct tasks **tasks);
void tasks_free(struct tasks *tasks);
MUST_CHECK struct pmukit_error *tasks_apply(struct tasks *tasks, const struct task_record *record);
/*
 * May forget the tasks that had ended by that time, and what the others were like before it. It
 * then moves every address space and mapping. The cost is a constant for each record applied.
 */
MUST_CHECK struct pmukit_error *tasks_retire(struct tasks *tasks, uint64_t time);
/* The path of a sample's cgroup; NULL if the recording does not give it. */
const char *tasks_cgroup(const struct tasks *tasks, uint64_t id);

/* Both results are valid until the next look-up in the same cache. */
const struct cached_view *tasks_view_span(const struct tasks *tasks, struct task_cache *cache,
                                          int32_t pid, int32_t tid, uint64_t time);

static inline const struct task_view *tasks_view(const struct tasks *tasks,
                                                 struct task_cache *cache, int32_t pid, int32_t tid,
                                                 uint64_t time)
{
	return &tasks_view_span(tasks, cache, pid, tid, time)->view;
}

/* NULL for guests and the hypervisor. */
static inline const struct address_space *task_space(const struct task_view *task, uint8_t cpumode)
{
	if (cpumode == PERF_RECORD_MISC_USER)
		return task->user;
	return cpumode == PERF_RECORD_MISC_KERNEL ? task->kernel : NULL;
}

/* NULL if nothing is mapped there. */
static inline const struct mapping *task_find(const struct task_view *task, uint8_t cpumode,
                                              uint64_t address)
{
	return address_space_find(task_space(task, cpumode), address);
}

#define COMM_BUFFER_SIZE 16

/* Its name, or as perf has it ":TID" in `buffer`. */
const char *task_comm(const struct task_view *task, char buffer[COMM_BUFFER_SIZE]);
