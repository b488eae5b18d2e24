#include "profile/tasks.h"

#include "base/bisect.h"
#include "base/intern.h"
#include <stdio.h>

/* Retiring copies all that lives, so it waits for this many records beyond what it last copied. */
#define FEWEST_RECORDS_TO_RETIRE 8192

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
	int32_t pid;           /* Of the thread. */
	bool has_threads;      /* While retiring. */
	uint64_t exit_time;    /* 0 while the thread lives. */
};

struct task_vector VECTOR_OF(struct task);

struct tasks {
	struct symbol_store *store;
	struct intern_table ids;
	struct task_vector tasks; /* By the interned id. */
	struct intern_table names;
	struct history kernel;
	uint64_t generation;      /* Rises with each change, which outdates cached views. */
	uint64_t next_retirement; /* A generation. */
	struct arena arena;       /* Address spaces and mappings. */
	struct intern_table cgroup_ids;
	struct string_vector cgroups; /* By the interned id. */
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
	size_t low = vector_partition(version, history, version->since <= time);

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
		tasks->tasks.items[tasks->tasks.count++] = (struct task){ .pid = id };
	*task = &tasks->tasks.items[index];
	return NULL;
}

static struct pmukit_error *keep_name(struct tasks *tasks, const char *name, const char **kept)
{
	uint32_t id;

	TRY(intern_add(&tasks->names, name, strlen(name), &id));
	*kept = tasks->names.keys.items[id].bytes;
	return NULL;
}

/* It may have exited before: ids are used again, and a thread that execs takes its leader's. */
static struct pmukit_error *name_thread(struct tasks *tasks, const struct task_record *record,
                                        const char *name, struct task **thread)
{
	TRY(add_task(tasks, record->tid, thread));
	(*thread)->pid = record->pid;
	(*thread)->exit_time = 0;
	return change(&(*thread)->names, record->time, name);
}

static struct pmukit_error *apply_comm(struct tasks *tasks, const struct task_record *record)
{
	struct task *thread;
	const char *name;

	TRY(keep_name(tasks, record->name, &name));
	return name_thread(tasks, record, name, &thread);
}

struct pmukit_error *tasks_create(struct symbol_store *store, struct tasks **tasks)
{
	TRY_ALLOC(*tasks = calloc(1, sizeof(**tasks)));
	(*tasks)->store = store;
	(*tasks)->generation = 1;
	(*tasks)->next_retirement = FEWEST_RECORDS_TO_RETIRE;
	return apply_comm(*tasks, &(struct task_record){ .name = "swapper" });
}

static void forget_all(struct tasks *tasks)
{
	vector_for_each(task, &tasks->tasks) {
		vector_free(&task->names);
		vector_free(&task->spaces);
	}
	vector_free(&tasks->tasks);
	intern_table_free(&tasks->ids);
	arena_free(&tasks->arena);
}

void tasks_free(struct tasks *tasks)
{
	forget_all(tasks);
	vector_free(&tasks->kernel);
	intern_table_free(&tasks->names);
	intern_table_free(&tasks->cgroup_ids);
	vector_free(&tasks->cgroups);
	free(tasks);
}

static struct pmukit_error *apply_fork(struct tasks *tasks, const struct task_record *record)
{
	const void *name = latest(&find_task(tasks, record->parent_tid)->names);
	const void *space = latest(&find_task(tasks, record->parent_pid)->spaces);
	struct task *child;

	TRY(name_thread(tasks, record, name, &child));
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
	TRY(address_space_map(&tasks->arena, &space, mapping, tasks->generation));
	return change(spaces, record->time, space);
}

/* A thread is still sampled for a moment after it exits, so nothing changes until it is retired. */
static struct pmukit_error *apply_exit(struct tasks *tasks, const struct task_record *record)
{
	struct task *thread;

	TRY(add_task(tasks, record->tid, &thread));
	thread->pid = record->pid;
	thread->exit_time = record->time;
	return NULL;
}

static struct pmukit_error *apply_cgroup(struct tasks *tasks, const struct task_record *record)
{
	uint32_t index;

	TRY(vector_reserve(&tasks->cgroups, tasks->cgroups.count + 1));
	TRY(intern_add(&tasks->cgroup_ids, &record->cgroup, sizeof(record->cgroup), &index));
	tasks->cgroups.count = tasks->cgroup_ids.keys.count;
	return keep_name(tasks, record->name, &tasks->cgroups.items[index]);
}

const char *tasks_cgroup(const struct tasks *tasks, uint64_t id)
{
	uint32_t index;

	return intern_find(&tasks->cgroup_ids, &id, sizeof(id), &index)
	               ? tasks->cgroups.items[index]
	               : NULL;
}

struct pmukit_error *tasks_apply(struct tasks *tasks, const struct task_record *record)
{
	tasks->generation++;
	switch (record->kind) {
	case TASK_COMM:
		/* An exec keeps the old maps, as in perf: a stack may still lead into them. */
		return apply_comm(tasks, record);
	case TASK_FORK:
		return apply_fork(tasks, record);
	case TASK_KERNEL_SYMBOL:
		if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
			return NULL;
		return apply_mmap(tasks, record);
	case TASK_MMAP:
		return apply_mmap(tasks, record);
	case TASK_EXIT:
		return apply_exit(tasks, record);
	case TASK_CGROUP:
		return apply_cgroup(tasks, record);
	case TASK_OTHER:
		break;
	}
	return NULL;
}

static void forget_before(struct history *history, uint64_t time)
{
	size_t begun = vector_partition(version, history, version->since <= time);

	if (begun < 2)
		return;
	history->count -= begun - 1;
	memmove(history->items, history->items + begun - 1,
	        history->count * sizeof(*history->items));
}

static struct pmukit_error *move_spaces(struct tasks *tasks, struct history *spaces, uint64_t time,
                                        size_t *moved)
{
	forget_before(spaces, time);
	vector_for_each(version, spaces) {
		const struct address_space *space = version->value;

		TRY(address_space_move(&tasks->arena, &space, moved));
		version->value = space;
	}
	return NULL;
}

static bool had_ended(const struct task *task, uint64_t time)
{
	return task->exit_time && task->exit_time <= time;
}

struct pmukit_error *tasks_retire(struct tasks *tasks, uint64_t time)
{
	if (tasks->generation < tasks->next_retirement)
		return NULL;

	AUTO(forget_all)
	struct tasks old = { .ids = tasks->ids, .tasks = tasks->tasks, .arena = tasks->arena };
	size_t moved = 0;
	uint32_t index;

	tasks->ids = (struct intern_table){ 0 };
	tasks->tasks = (struct task_vector){ 0 };
	tasks->arena = (struct arena){ 0 };
	tasks->generation++;
	/* A process may outlive its first thread. */
	vector_for_each(task, &old.tasks)
		if (!had_ended(task, time) &&
		    intern_find(&old.ids, &task->pid, sizeof(task->pid), &index))
			old.tasks.items[index].has_threads = true;
	vector_for_each(task, &old.tasks) {
		struct task *kept;

		if (had_ended(task, time) && !task->has_threads)
			continue;
		TRY(add_task(tasks,
		             *(const int32_t *)old.ids.keys.items[task - old.tasks.items].bytes,
		             &kept));
		*kept = *task;
		*task = (struct task){ 0 };
		kept->has_threads = false;
		forget_before(&kept->names, time);
		TRY(move_spaces(tasks, &kept->spaces, time, &moved));
		moved += kept->names.count + kept->spaces.count + 1;
	}
	TRY(move_spaces(tasks, &tasks->kernel, time, &moved));
	tasks->next_retirement = tasks->generation + FEWEST_RECORDS_TO_RETIRE + moved / 4;
	return NULL;
}

const struct cached_view *tasks_view_span(const struct tasks *tasks, struct task_cache *cache,
                                          int32_t pid, int32_t tid, uint64_t time)
{
	struct cached_view *cached = &cache->views[(uint32_t)tid % ARRAY_SIZE(cache->views)];
	struct task_view *view = &cached->view;

	view->time = time;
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
