#include "count/task.h"

#include "base/file.h"
#include "base/scan.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A status file names each of the user's groups, of which there can be 65,536. */
#define MAX_TASK_FILE_BYTES ((size_t)1 << 20)

/* Keeps only failures of our own, such as a lack of descriptors. */
static struct pmukit_error *unless_out_of_sight(struct pmukit_error *error)
{
	if (error && !error_is_missing_file(error) && pmukit_error_errno(error) != ESRCH &&
	    pmukit_error_cause(error) != PMUKIT_DENIED)
		return error;
	pmukit_error_free(error);
	return NULL;
}

/* Leaves `contents` empty if the task is gone. */
static struct pmukit_error *read_task_file(int id, const char *name, struct text *contents)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", id, name);
	text_truncate(contents, 0);
	return unless_out_of_sight(file_read(path, MAX_TASK_FILE_BYTES, contents));
}

/* `key` starts with a line end, which the kernel escapes in the task's name. */
static struct pmukit_error *read_status_number(int id, const char *key, int *number)
{
	AUTO_TEXT struct text status = { 0 };

	TRY(read_task_file(id, "status", &status));

	const char *found = strstr(text_string(&status), key);

	*number = found ? (int)strtol(found + strlen(key), NULL, 10) : 0;
	return NULL;
}

static struct pmukit_error *list_numbers(const char *folder, struct task_ids *ids)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	int id;

	TRY(folder_list(folder, &arena, &names));
	vector_for_each(name, &names)
		if (parse_int(*name, &id))
			TRY(vector_push(ids, id));
	return NULL;
}

struct pmukit_error *task_list_processes(struct task_ids *pids)
{
	return list_numbers("/proc", pids);
}

struct pmukit_error *task_list_threads(int pid, struct task_ids *tids)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return unless_out_of_sight(list_numbers(path, tids));
}

struct child {
	int parent, pid;
};

struct children VECTOR_OF(struct child);

static int compare_parents(const void *a, const void *b)
{
	return COMPARE(((const struct child *)a)->parent, ((const struct child *)b)->parent);
}

/* Otherwise it belongs to another pid namespace, where the same numbers mean other processes. */
static bool proc_has_our_ids(void)
{
	char name[16] = "";
	int pid;

	return readlink("/proc/self", name, sizeof(name) - 1) > 0 && parse_int(name, &pid) &&
	       pid == getpid();
}

/* The files that list a task's children are missing from many kernels. */
static struct pmukit_error *list_by_parent(struct children *children)
{
	AUTO_VECTOR struct task_ids all = { 0 };

	if (proc_has_our_ids())
		TRY(task_list_processes(&all));
	vector_for_each(pid, &all) {
		struct child child = { .pid = *pid };

		TRY(read_status_number(*pid, "\nPPid:", &child.parent));
		TRY(vector_push(children, child));
	}
	vector_sort(children, compare_parents);
	return NULL;
}

/* Each is given only once, since ids that were reused during the listing can form a loop. */
static struct pmukit_error *take_children(struct children *all, int parent, struct task_ids *pids)
{
	if (!all->count)
		return NULL;

	struct child *child = bsearch(&(struct child){ .parent = parent }, all->items, all->count,
	                              sizeof(*child), compare_parents);

	while (child && child > all->items && child[-1].parent == parent)
		child--;
	for (; child && child <= vector_last(all) && child->parent == parent; child++) {
		if (child->pid)
			TRY(vector_push(pids, child->pid));
		child->pid = 0;
	}
	return NULL;
}

struct pmukit_error *task_list_children(int pid, struct task_ids *pids)
{
	AUTO_VECTOR struct children all = { 0 };

	TRY(list_by_parent(&all));
	return take_children(&all, pid, pids);
}

struct pmukit_error *task_add_descendants(struct task_ids *pids)
{
	AUTO_VECTOR struct children all = { 0 };

	TRY(list_by_parent(&all));
	for (size_t i = 0; i < pids->count; i++)
		TRY(take_children(&all, pids->items[i], pids));
	return NULL;
}

struct pmukit_error *task_name(int tid, struct text *name, bool *exists)
{
	TRY(read_task_file(tid, "comm", name));
	*exists = name->length;
	if (*exists)
		text_truncate(name, name->length - 1);
	return NULL;
}

bool task_belongs_to(int pid, unsigned user)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	/* Without privilege, a process of one's own must be in one's group too to be watched. */
	return !stat(path, &status) && status.st_uid == user &&
	       (!user || user != getuid() || status.st_gid == getgid());
}

struct pmukit_error *task_process(int tid, int *pid)
{
	return read_status_number(tid, "\nTgid:", pid);
}

struct pmukit_error *task_is_alive(int id, bool whole_process, bool *is_alive)
{
	AUTO_TEXT struct text status = { 0 };

	TRY(read_task_file(id, "status", &status));
	/* A process's first thread stays a zombie while its others run on. */
	*is_alive = status.length && (!strstr(status.data, "\nState:\tZ") ||
	                              (whole_process && !strstr(status.data, "\nThreads:\t1\n")));
	return NULL;
}
