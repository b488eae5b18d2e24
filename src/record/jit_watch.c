#include "record/jit_watch.h"

#include "base/bisect.h"
#include "base/scan.h"
#include "count/task.h"
#include "symbol/identity.h"
#include "symbol/live_process.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define MOST_WATCHED 4096
#define FIRST_PYTHON_WITH_MAP 12

enum runtime {
	RUNTIME_OTHER,
	RUNTIME_JAVA,
	RUNTIME_NODE,
	RUNTIME_PYTHON
};

struct watched_process {
	int32_t pid;
	struct live_process live;
	enum runtime runtime;
	int tmp_folder, dump; /* Pinned, or -1. */
	char *dump_path;
	bool is_ending, was_mentioned;
};

static void process_free(struct watched_process *process)
{
	close_at(&process->tmp_folder);
	close_at(&process->dump);
	free(process->dump_path);
}

void jit_watch_free(struct jit_watch *watch)
{
	vector_for_each(process, &watch->processes)
		process_free(process);
	vector_free(&watch->processes);
}

static enum runtime runtime_of(const char *file)
{
	const char *minor = skip_prefix(file, "python3.") ?: skip_prefix(file, "libpython3.");

	if (skip_prefix(file, "libjvm.so"))
		return RUNTIME_JAVA;
	if (!strcmp(file, "node") || !strcmp(file, "nodejs") || skip_prefix(file, "libnode.so"))
		return RUNTIME_NODE;
	return minor && strtol(minor, NULL, 10) >= FIRST_PYTHON_WITH_MAP ? RUNTIME_PYTHON
	                                                                 : RUNTIME_OTHER;
}

static size_t place_of(const struct jit_watch *watch, int32_t pid)
{
	return vector_partition(process, &watch->processes, process->pid < pid);
}

static struct watched_process *find_process(const struct jit_watch *watch, int32_t pid)
{
	size_t at = place_of(watch, pid);

	return at < watch->processes.count && watch->processes.items[at].pid == pid
	               ? &watch->processes.items[at]
	               : NULL;
}

static int if_spare(int fd)
{
	if (descriptor_is_spare(fd))
		return fd;
	close_at(&fd);
	return -1;
}

/* Its /tmp is pinned early, because Java writes the map there only as it exits. */
static bool look_at(struct watched_process *process)
{
	AUTO_CLOSE int folder = if_spare(process_pin_path(process->pid, "/tmp"));
	struct live_process live;

	if (folder < 0 || !process_describe(process->pid, &live))
		return false;

	int earlier = process->tmp_folder;

	process->live = live;
	process->tmp_folder = folder;
	folder = earlier;
	return true;
}

static struct pmukit_error *add_process(struct jit_watch *watch, int32_t pid)
{
	struct watched_process added = {
		.pid = pid,
		.live = { .inner_pid = pid, .user = geteuid(), .start_time = watch->start_time },
		.tmp_folder = -1,
		.dump = -1,
	};
	size_t at = place_of(watch, pid);

	TRY(vector_reserve(&watch->processes, watch->processes.count + 1));
	if (!look_at(&added)) {
		process_describe(pid, &added.live);
		added.live.inner_pid = pid;
		added.tmp_folder = if_spare(open("/tmp", O_PATH | O_CLOEXEC));
	}
	return vector_insert(&watch->processes, at, added);
}

struct pmukit_error *jit_watch_see_mapping(struct jit_watch *watch,
                                           const struct task_record *mapping, bool is_elf)
{
	const char *file = basename(mapping->name);
	enum runtime runtime = is_elf ? runtime_of(file) : RUNTIME_OTHER;
	bool is_kernels = mapping->name[0] == '[' && !skip_prefix(mapping->name, "[anon") &&
	                  !skip_prefix(mapping->name, "[heap");

	if ((is_elf && !runtime) || is_kernels)
		return NULL;

	struct watched_process *process = find_process(watch, mapping->pid);

	/* A launcher may have entered a container since. */
	if (process && runtime)
		look_at(process);
	if (!process && watch->processes.count < MOST_WATCHED)
		TRY(add_process(watch, mapping->pid));
	process = find_process(watch, mapping->pid);
	if (!process)
		return NULL;
	process->runtime = runtime ?: process->runtime;
	if (process->dump_path || !skip_prefix(file, "jit-") || !strstr(file, ".dump"))
		return NULL;
	TRY_ALLOC(process->dump_path = strndup(
			  mapping->name, strstr(file, ".dump") + strlen(".dump") - mapping->name));
	process->dump = if_spare(pin_by_inode(&watch->held->parents, mapping, true));
	return NULL;
}

void jit_watch_see_exit(struct jit_watch *watch, int32_t pid)
{
	struct watched_process *process = find_process(watch, pid);

	if (process)
		process->is_ending = true;
}

static void fingerprint_pinned(int pinned, struct build_id *id)
{
	AUTO_CLOSE int fd = open(descriptor_path(pinned).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	*id = (struct build_id){ 0 };
	if (fd >= 0)
		file_fingerprint(fd, id);
}

static struct pmukit_error *add_note(struct jit_watch *watch, struct note_key key,
                                     const struct build_id *id)
{
	return writer_add_build_id(watch->held->writer,
	                           &(struct recorded_file){ .path = key.text, .build_id = *id });
}

static struct pmukit_error *keep_jit_file(struct jit_watch *watch, int32_t pid, int pinned,
                                          const char *path)
{
	struct build_id id = { 0 };
	bool is_kept = false;

	if (!watch->held->cache && pinned >= 0 && !descriptor_is_at(pinned, path))
		return notices_add(
			watch->held->notices, NOTICE_MISSING_NAMES,
			"record with the cache, or add --embed",
			"a container's JIT files are not kept, so their names end with it");
	if (watch->held->cache && pinned >= 0)
		fingerprint_pinned(pinned, &id);
	if (id.size)
		TRY(held_files_keep(watch->held, &id, CACHED_JIT, pinned, path, &is_kept));
	return is_kept ? add_note(watch, note_of_jit_file(pid, path), &id) : NULL;
}

static struct pmukit_error *
mention_missing_files(struct jit_watch *watch, const struct watched_process *process, bool is_alive)
{
	static const char *const advice[][2] = {
		[RUNTIME_JAVA] = { "Java", "start java with -XX:+UnlockDiagnosticVMOptions "
		                           "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer" },
		[RUNTIME_NODE] = { "Node.js", "start node with --perf-prof, or --perf-basic-prof" },
		[RUNTIME_PYTHON] = { "Python",
		                     "start python with -X perf, or set PYTHONPERFSUPPORT=1" },
	};

	if (process->runtime == RUNTIME_JAVA && is_alive)
		return notices_add(
			watch->held->notices, NOTICE_MISSING_NAMES,
			"run 'jcmd PID Compiler.perfmap' before you report, or start java "
			"with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
			"Java (pid %d) has written no map of its functions", process->pid);
	if (!process->runtime)
		return NULL;
	return notices_add(watch->held->notices, NOTICE_MISSING_NAMES, advice[process->runtime][1],
	                   "%s wrote no map or jitdump, so its functions will have no names",
	                   advice[process->runtime][0]);
}

/* A report falls back on our /tmp, even for a process that has another. */
static struct pmukit_error *note_stale_map(struct jit_watch *watch,
                                           const struct watched_process *process, const char *path)
{
	AUTO_CLOSE int map = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	struct build_id id;

	if (map < 0 || fstat(map, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !process_is_younger_than(&process->live, map))
		return NULL;
	fingerprint_pinned(map, &id);
	return add_note(watch, note_of_stale_map(process->pid), &id);
}

/* A forked child runs the code that its parent's files describe. */
static bool has_sampled_child(const struct jit_watch *watch, int32_t pid)
{
	array_for_each(link, watch->held->parents.links)
		if (link->parent == pid && sampled_set_has_process(watch->sampled, link->pid))
			return true;
	return false;
}

static struct pmukit_error *collect(struct jit_watch *watch, struct watched_process *process,
                                    bool is_alive)
{
	bool was_sampled = sampled_set_has_process(watch->sampled, process->pid);

	if (!was_sampled && !has_sampled_child(watch, process->pid))
		return NULL;

	AUTO_CLOSE int map = process_pin_jit_map(process->tmp_folder, &process->live);
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", process->pid);
	if (process->dump_path)
		TRY(keep_jit_file(watch, process->pid, process->dump, process->dump_path));
	TRY(note_stale_map(watch, process, path));
	/* Java writes a whole new map when asked, which its user may be about to do. */
	if (map >= 0 && fstat(map, &status) == 0 && !process_is_younger_than(&process->live, map))
		return process->runtime == RUNTIME_JAVA && is_alive &&
		                       status.st_mtime < watch->start_time
		               ? NULL
		               : keep_jit_file(watch, process->pid, map, path);
	if (!was_sampled || process->dump_path || process->was_mentioned)
		return NULL;
	process->was_mentioned = true;
	return mention_missing_files(watch, process, is_alive);
}

struct pmukit_error *jit_watch_collect(struct jit_watch *watch, bool is_end)
{
	for (size_t i = watch->processes.count; i-- > 0;) {
		struct watched_process *process = &watch->processes.items[i];
		bool is_alive = true;

		if (process->is_ending)
			TRY(task_is_alive(process->pid, true, &is_alive));
		if (is_alive && !is_end)
			continue;
		if (is_alive)
			look_at(process);
		TRY(collect(watch, process, is_alive));
		if (!is_alive) {
			process_free(process);
			vector_remove(&watch->processes, process);
		}
	}
	return NULL;
}
