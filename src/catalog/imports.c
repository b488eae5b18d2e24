#include "catalog/imports.h"
#include "base/clock.h"
#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define IMPORT_SUFFIX ".catalog"

/* `*folder` is NULL for a user with no home. */
static struct pmukit_error *imports_folder(struct arena *arena, const char **folder)
{
	const char *data = secure_getenv("XDG_DATA_HOME");
	const char *home = secure_getenv("HOME");

	*folder = NULL;
	if (data && *data)
		TRY_ALLOC(*folder = arena_printf(arena, "%s/pmukit/imports", data));
	else if (home && *home)
		TRY_ALLOC(*folder = arena_printf(arena, "%s/.local/share/pmukit/imports", home));
	return NULL;
}

struct pmukit_error *imports_list(struct arena *arena, struct string_vector *paths)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	const char *folder;

	TRY(imports_folder(arena, &folder));
	/* A process that dropped its privileges often keeps a HOME that it cannot enter. */
	if (!folder || faccessat(AT_FDCWD, folder, F_OK, AT_EACCESS) < 0)
		return NULL;
	TRY(folder_list(folder, arena, &names));
	vector_for_each(name, &names) {
		if (!has_suffix(*name, IMPORT_SUFFIX))
			continue;

		const char *path = arena_printf(arena, "%s/%s", folder, *name);

		TRY_ALLOC(path);
		TRY(vector_push(paths, path));
	}
	return NULL;
}

/* The file that holds, or would hold, the import of a folder with this real path. */
static struct pmukit_error *import_path(const char *source, struct arena *arena, const char **path)
{
	const char *folder;

	TRY(imports_folder(arena, &folder));
	if (!folder)
		return error_new(PMUKIT_NOT_FOUND,
		                 "imports have no folder: set HOME or XDG_DATA_HOME");
	*path = arena_printf(arena, "%s/%016" PRIx64 IMPORT_SUFFIX, folder,
	                     stored_checksum(source, strlen(source)));
	TRY_ALLOC(*path);
	return NULL;
}

static struct pmukit_error *create_parents(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	TRY_ALLOC(copy);
	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, 0700) < 0 && errno != EEXIST)
			return error_system(errno, "cannot create %s", copy);
		*slash = '/';
	}
	return NULL;
}

struct pmukit_error *import_store(const struct tree *tree, const char *folder)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_VECTOR struct string_vector paths = { 0 };
	AUTO_TEXT struct text file = { 0 };
	AUTO_FREE char *source = realpath(folder, NULL);
	const char *path = "";
	struct timespec now;

	if (!source)
		return error_system(errno, "cannot open %s", folder);
	TRY(import_path(source, &arena, &path));
	TRY(imports_list(&arena, &paths));
	if (paths.count >= MAX_IMPORTS && access(path, F_OK) < 0)
		return error_new(PMUKIT_LIMIT,
		                 "there are %d imports, which is the limit; drop one with 'pmukit "
		                 "catalog remove'",
		                 MAX_IMPORTS);
	clock_gettime(CLOCK_REALTIME, &now);
	TRY(tree_compile(tree, source, (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec,
	                 &file));
	TRY(create_parents(path));
	return file_replace(path, file.data, file.length);
}

struct pmukit_error *import_remove(const char *folder)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE char *source = realpath(folder, NULL);
	const char *path = "";

	TRY(import_path(source ? source : folder, &arena, &path));
	if (unlink(path) == 0)
		return NULL;
	if (errno != ENOENT)
		return error_system(errno, "cannot remove %s", path);
	return error_new(PMUKIT_NOT_FOUND,
	                 "%s is not imported; name it as 'pmukit catalog list' does", folder);
}
