#include "profile/tasks.h"

#include "base/intern.h"
#include <stdio.h>

/* A value from `since` on: a name, an address space or a process. */
struct version {
	uint64_t since;
	const void *value;
};

struct history VECTOR_OF(struct version);

/* What is known under one id. Ids are reused, so both are histories. */
struct task {
	struct history names;  /* Of the thread with this tid. */
	struct history spaces; /* Of the process with this pid. */
};

struct tasks {
	struct symbol_store *store;
	struct intern_table ids;
	VECTOR(struct task) tasks; /* By the interned id. */
	struct intern_table names;
	struct history kernel;
	uint64_t generation; /* Rises with each change, which outdates cached views. */
	struct arena arena;
};

static const void *latest(const struct history *history)
{
	return history->count ? vector_last(history)->value : NULL;
}

static struct pmukit_error *change(struct history *history, uint64_t time, const void *value)
{
	if (value == latest(history))
		return NULL;
	/* Also for a record that came too late to be put in order. */
	if (history->count && time <= vector_last(history)->since) {
		vector_last(history)->value = value;
		return NULL;
	}
	return vector_push(history, (struct version){ time, value });
}

/* Also narrows the cached times to those at which the value is the same. */
static const void *value_at(const struct history *history, uint64_t time,
                            struct cached_view *cached)
{
	size_t low = 0, high = history->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->items[middle].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < history->count)
		cached->until = MIN(cached->until, history->items[low].since - 1);
	if (!low)
		return NULL;
	cached->from = MAX(cached->from, history->items[low - 1].since);
	return history->items[low - 1].value;
}

static const struct task *find_task(const struct tasks *tasks, int32_t id)
{
	static const struct task unknown;
	uint32_t index;

	return intern_find(&tasks->ids, &id, sizeof(id), &index) ? &tasks->tasks.items[index]
	                                                         : &unknown;
}

/* The pointer is valid until the next task is added. */
static struct pmukit_error *add_task(struct tasks *tasks, int32_t id, struct task **task)
{
	uint32_t index;

	TRY(vector_reserve(&tasks->tasks, tasks->tasks.count + 1));
	TRY(intern_add(&tasks->ids, &id, sizeof(id), &index));
	if (index == tasks->tasks.count)
		tasks->tasks.items[tasks->tasks.count++] = (struct task){ 0 };
	*task = &tasks->tasks.items[index];
	return NULL;
}

static struct pmukit_error *rename_thread(struct tasks *tasks, int32_t tid, uint64_t time,
                                          const char *name)
{
	struct task *thread;
	uint32_t id;

	TRY(intern_add(&tasks->names, name, strlen(name), &id));
	TRY(add_task(tasks, tid, &thread));
	return change(&thread->names, time, tasks->names.keys.items[id].bytes);
}

struct pmukit_error *tasks_create(struct symbol_store *store, struct tasks **tasks)
{
	TRY_ALLOC(*tasks = calloc(1, sizeof(**tasks)));
	(*tasks)->store = store;
	(*tasks)->generation = 1;
	return rename_thread(*tasks, 0, 0, "swapper");
}

void tasks_free(struct tasks *tasks)
{
	vector_for_each(task, &tasks->tasks) {
		vector_free(&task->names);
		vector_free(&task->spaces);
	}
	vector_free(&tasks->tasks);
	vector_free(&tasks->kernel);
	intern_table_free(&tasks->ids);
	intern_table_free(&tasks->names);
	arena_free(&tasks->arena);
	free(tasks);
}

static struct pmukit_error *apply_fork(struct tasks *tasks, const struct task_record *record)
{
	const void *name = latest(&find_task(tasks, record->parent_tid)->names);
	const void *space = latest(&find_task(tasks, record->parent_pid)->spaces);
	struct task *child;

	TRY(add_task(tasks, record->tid, &child));
	TRY(change(&child->names, record->time, name));
	if (record->pid != record->tid || record->pid == record->parent_pid)
		return NULL;
	/* The recorder makes up forks for what was already running, and then lists its maps itself.
	 */
	return change(&child->spaces, record->time,
	              record->misc & PERF_RECORD_MISC_FORK_EXEC ? NULL : space);
}

static struct pmukit_error *make_mapping(struct tasks *tasks, const struct task_record *record,
                                         struct mapping **made)
{
	struct mapping *mapping = *made = ARENA_NEW(&tasks->arena, struct mapping, 1);

	TRY_ALLOC(mapping);
	TRY(symbol_store_binary(tasks->store, record, &mapping->binary));
	mapping->start = record->start;
	mapping->file_offset = record->file_offset;
	mapping->protection = record->protection;
	if (__builtin_add_overflow(record->start, record->length, &mapping->end))
		mapping->end = UINT64_MAX;
	/* A recorder that may not see kernel addresses writes zeros. */
	if (mapping->binary->kind == BINARY_KERNEL && !mapping->end)
		mapping->end = UINT64_MAX;
	return NULL;
}

static struct pmukit_error *apply_mmap(struct tasks *tasks, const struct task_record *record)
{
	uint8_t cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = record->kind == TASK_KERNEL_SYMBOL || cpumode == PERF_RECORD_MISC_KERNEL;
	struct history *spaces = &tasks->kernel;
	struct mapping *mapping;
	struct task *process;

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (!in_kernel) {
		TRY(add_task(tasks, record->pid, &process));
		spaces = &process->spaces;
	}

	const struct address_space *space = latest(spaces);

	TRY(make_mapping(tasks, record, &mapping));
	TRY(address_space_map(&tasks->arena, &space, mapping));
	return change(spaces, record->time, space);
}

struct pmukit_error *tasks_apply(struct tasks *tasks, const struct task_record *record)
{
	tasks->generation++;
	switch (record->kind) {
	case TASK_COMM:
		/* An exec keeps the old maps, as in perf: a stack may still lead into them. */
		return rename_thread(tasks, record->tid, record->time, record->name);
	case TASK_FORK:
		return apply_fork(tasks, record);
	case TASK_KERNEL_SYMBOL:
		if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
			return NULL;
		return apply_mmap(tasks, record);
	case TASK_MMAP:
		return apply_mmap(tasks, record);
	case TASK_EXIT: /* A thread is still sampled for a moment after it exits. */
	case TASK_OTHER:
		break;
	}
	return NULL;
}

const struct cached_view *tasks_view_span(const struct tasks *tasks, struct task_cache *cache,
                                          int32_t pid, int32_t tid, uint64_t time)
{
	struct cached_view *cached = &cache->views[(uint32_t)tid % ARRAY_SIZE(cache->views)];
	struct task_view *view = &cached->view;

	if (cached->generation == tasks->generation && view->tid == tid && view->pid == pid &&
	    time >= cached->from && time <= cached->until)
		return cached;
	cached->generation = tasks->generation;
	cached->from = 0;
	cached->until = UINT64_MAX;
	view->pid = pid;
	view->tid = tid;
	view->comm = value_at(&find_task(tasks, tid)->names, time, cached);
	view->user = value_at(&find_task(tasks, pid)->spaces, time, cached);
	view->kernel = value_at(&tasks->kernel, time, cached);
	return cached;
}

const char *task_comm(const struct task_view *task, char buffer[COMM_BUFFER_SIZE])
{
	if (task->comm)
		return task->comm;
	snprintf(buffer, COMM_BUFFER_SIZE, ":%d", task->tid);
	return buffer;
}
