#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/cache.h"
#include "symbol/jit.h"
#include "symbol/live_process.h"
#include "symbol/named_file.h"
#include "symbol/search.h"
#include <errno.h>
#include <stdio.h>

static bool runs_as(int32_t pid, uid_t user)
{
	struct stat process;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return stat(path, &process) == 0 && process.st_uid == user;
}

/* Anyone can make a file in /tmp. There, only its owner can swap it after this check. */
static struct pmukit_error *check_map_owner(const struct symbol_store *store, int32_t pid,
                                            const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return error_system(errno, "cannot open %s", path);
	if (named_file_has_trusted_owner(&status, store->header->path) ||
	    (!S_ISLNK(status.st_mode) && runs_as(pid, status.st_uid)))
		return NULL;
	return error_new(PMUKIT_DENIED,
	                 "%s belongs to user %u, who is not known to have run that process; if you "
	                 "trust it, copy it to DIR/tmp and give --symfs DIR",
	                 path, status.st_uid);
}

/* A jitdump is often copied along with the recording. */
static const char *beside_recording(struct symbol_store *store, const char *path)
{
	const char *recording = store->header->path, *slash = strrchr(recording, '/');

	return arena_printf(&store->arena, "%.*s%s", slash ? (int)(slash + 1 - recording) : 0,
	                    recording, basename(path));
}

static const char *cached_copy(struct symbol_store *store, int32_t pid, const char *recorded_path)
{
	const struct build_id *id = store_find_note(store, note_of_jit_file(pid, recorded_path));

	vector_for_each(cache, &store->caches) {
		const char *path = id ? cache_path(&store->arena, *cache, id, CACHED_JIT) : NULL;

		if (path && access(path, R_OK) == 0)
			return path;
	}
	return NULL;
}

/* A process that started after the recording only has the same pid. */
static bool is_recorded_process(const struct symbol_store *store,
                                const struct live_process *process)
{
	struct stat recording;

	return !recording_is_from_another_host(store) &&
	       (stat(store->header->path, &recording) < 0 || !S_ISREG(recording.st_mode) ||
	        process->start_time <= recording.st_mtime + START_TIME_SLACK);
}

/* NULL unless the process still runs, and has another file than we see at that path. */
static const char *in_container(struct symbol_store *store, int32_t pid, const char *recorded_path)
{
	struct live_process process;

	if (!process_describe(pid, &process) || !is_recorded_process(store, &process))
		return NULL;

	AUTO_CLOSE int tmp_folder = process_pin_path(pid, "/tmp");
	AUTO_CLOSE int fd = has_suffix(recorded_path, ".map")
	                            ? process_pin_jit_map(tmp_folder, &process)
	                            : process_pin_path(pid, recorded_path);

	/* A container that is started again has the same inner pids, and may keep its /tmp. */
	if (fd < 0 || descriptor_is_at(fd, recorded_path) || process_is_younger_than(&process, fd))
		return NULL;
	/* A growing file is asked for again and again. */
	vector_for_each(pinned, &store->pinned)
		if (descriptor_is_at(fd, descriptor_path(*pinned).text))
			return arena_string(&store->arena, descriptor_path(*pinned).text);
	return store_keep_pinned(store, dup(fd));
}

static struct pmukit_error *check_map_age(const struct symbol_store *store, int32_t pid,
                                          const char *path)
{
	const struct build_id *stale = store_find_note(store, note_of_stale_map(pid));
	AUTO_CLOSE int fd = -1;
	struct stat status;
	struct build_id id;

	if (!stale)
		return NULL;
	TRY(named_file_open(path, &fd, &status));
	file_fingerprint(fd, &id);
	return build_id_equal(&id, stale)
	               ? error_new(PMUKIT_INVALID, "%s is from an earlier process with that pid",
	                           path)
	               : NULL;
}

struct pmukit_error *jit_find_file(struct symbol_store *store, int32_t pid,
                                   const char *recorded_path, const char **path)
{
	const char *symfs = store->options.symfs;

	TRY_ALLOC(*path = arena_printf(&store->arena, "%s%s", symfs, recorded_path));
	if (*symfs && access(*path, F_OK) == 0)
		return NULL;
	TRY(store_index_files(store));
	*path = cached_copy(store, pid, recorded_path) ?: in_container(store, pid, recorded_path);
	if (*path)
		return NULL;
	/* perf reads it from where the process had it even with --symfs. */
	*path = recorded_path;
	if (has_suffix(recorded_path, ".map"))
		return check_map_owner(store, pid, recorded_path)
		               ?: check_map_age(store, pid, recorded_path);
	if (access(recorded_path, F_OK) == 0)
		return NULL;

	const char *copy = beside_recording(store, recorded_path);

	TRY_ALLOC(copy);
	*path = access(copy, F_OK) == 0 ? copy : recorded_path;
	return NULL;
}
