#include "base/file.h"
#include "base/scan.h"
#include "symbol/cache.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *own_path(const struct file_cache *cache, struct arena *arena, const char *id)
{
	return arena_printf(arena, "%s/" OWN_CACHE_FOLDER "/%s", cache->folder.data, id);
}

/* Another run may be pruning too. */
static struct pmukit_error *list_if_there(const char *path, struct arena *arena,
                                          struct string_vector *names)
{
	TRY_ALLOC(path);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = folder_list(path, arena, names);

	return error_is_missing_file(error) ? NULL : TAKE(error);
}

static struct pmukit_error *describe_entry(const char *path, struct arena *arena,
                                           struct cache_entry *entry, bool *is_own)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_TEXT struct text origin = { 0 };
	struct stat status;

	TRY(list_if_there(path, arena, &names));
	*is_own = !names.count;
	vector_for_each(name, &names) {
		if (!cache_is_own_name(*name))
			continue;

		const char *file = arena_printf(arena, "%s/%s", path, *name);

		TRY_ALLOC(file);
		*is_own = true;
		if (strcmp(*name, "path") == 0)
			pmukit_error_free(file_read(file, PATH_MAX, &origin));
		else if (lstat(file, &status) == 0)
			entry->size += status.st_size;
	}
	TRY_ALLOC(entry->origin = arena_string(arena, text_string(&origin)));
	return NULL;
}

static int compare_newest_first(const void *a, const void *b)
{
	const struct cache_entry *first = a, *second = b;

	return COMPARE(second->used.tv_sec, first->used.tv_sec)
	               ?: COMPARE(second->used.tv_nsec, first->used.tv_nsec)
	                          ?: strcmp(first->id, second->id);
}

struct pmukit_error *cache_list(const struct file_cache *cache, struct arena *arena,
                                struct cache_entries *entries)
{
	AUTO_VECTOR struct string_vector ids = { 0 };

	TRY(list_if_there(own_path(cache, arena, ""), arena, &ids));
	vector_for_each(id, &ids) {
		const char *path = own_path(cache, arena, *id);
		struct stat status;

		TRY_ALLOC(path);
		if (strlen(*id) < 2 || (*id)[strspn(*id, "0123456789abcdef")] ||
		    lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
			continue;

		struct cache_entry entry = { .id = *id, .used = status.st_mtim };
		bool is_own;

		TRY(describe_entry(path, arena, &entry, &is_own));
		if (is_own)
			TRY(vector_push(entries, entry));
	}
	vector_sort(entries, compare_newest_first);
	return NULL;
}

/* When perf stores a file that we have, it leaves the link to ours. Its own then gets the link. */
static struct pmukit_error *release_link(const struct file_cache *cache,
                                         const struct cache_entry *entry, struct arena *arena)
{
	const char *folder = cache->folder.data, *id = entry->id;
	const char *link = arena_printf(arena, "%s/.build-id/%.2s/%s", folder, id, id + 2);
	const char *perfs = arena_printf(arena, "../..%s/%s", entry->origin, id);
	char target[PATH_MAX] = "";

	TRY_ALLOC(link && perfs);
	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    strcmp(skip_prefix(target, "../../" OWN_CACHE_FOLDER "/") ?: "", id) != 0)
		return NULL;
	unlink(link);
	if (symlink(perfs, link) == 0 && access(link, F_OK) < 0)
		unlink(link);
	return NULL;
}

static struct pmukit_error *remove_entry(const struct file_cache *cache,
                                         const struct cache_entry *entry, struct arena *arena)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	const char *path = own_path(cache, arena, entry->id);

	TRY(list_if_there(path, arena, &names));
	TRY(release_link(cache, entry, arena));

	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool has_others = false;

	/* What perf put there goes to its own folder for that id, or stays if it has none. */
	vector_for_each(name, &names) {
		const char *perfs =
			arena_printf(arena, "%s/.build-id/%.2s/%s/%s", cache->folder.data,
		                     entry->id, entry->id + 2, *name);

		TRY_ALLOC(perfs);
		if (cache_is_own_name(*name))
			unlinkat(folder, *name, 0);
		else
			has_others |=
				renameat2(folder, *name, AT_FDCWD, perfs, RENAME_NOREPLACE) < 0;
	}
	if (!has_others && rmdir(path) < 0 && errno != ENOENT)
		return error_system(errno, "cannot remove %s", path);
	return NULL;
}

struct pmukit_error *cache_prune(const struct file_cache *cache, uint64_t limit,
                                 struct arena *arena, struct cache_entries *removed)
{
	AUTO_VECTOR struct cache_entries entries = { 0 };
	uint64_t total = 0;

	TRY(cache_list(cache, arena, &entries));
	vector_for_each(entry, &entries) {
		total += entry->size;
		if (limit && total <= limit)
			continue;
		TRY(remove_entry(cache, entry, arena));
		TRY(vector_push(removed, *entry));
	}
	return NULL;
}
