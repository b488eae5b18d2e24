#include "base/scan.h"
#include "symbol/jit.h"
#include "symbol/named_file.h"
#include "symbol/store.h"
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

struct pmukit_error *jit_find_file(struct symbol_store *store, int32_t pid,
                                   const char *recorded_path, const char **path)
{
	const char *symfs = store->options.symfs;

	TRY_ALLOC(*path = arena_printf(&store->arena, "%s%s", symfs, recorded_path));
	if (*symfs && access(*path, F_OK) == 0)
		return NULL;
	/* perf reads it from where the process had it even with --symfs. */
	*path = recorded_path;
	if (has_suffix(recorded_path, ".map"))
		return check_map_owner(store, pid, recorded_path);
	if (access(recorded_path, F_OK) == 0)
		return NULL;

	const char *copy = beside_recording(store, recorded_path);

	TRY_ALLOC(copy);
	*path = access(copy, F_OK) == 0 ? copy : recorded_path;
	return NULL;
}
