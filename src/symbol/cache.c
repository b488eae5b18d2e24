/* Adding to the cache. cache_prune.c lists and removes. */
#include "symbol/cache.h"

#include "base/file.h"
#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/identity.h"
#include "symbol/live_process.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static const char *const part_names[] = { "elf", "debug", "jit", "kallsyms", "vdso" };

bool cache_is_own_name(const char *name)
{
	array_for_each(part, part_names) {
		const char *rest = skip_prefix(name, *part);

		if (rest && (!*rest || has_suffix(rest, ".tmp")))
			return true;
	}
	return strcmp(name, "path") == 0;
}

struct pmukit_error *cache_parse_size(const char *what, const char *typed, uint64_t *size)
{
	static const char units[] = "bkmgt";
	const char *end = typed;
	double number = scan_double(typed, &end);

	end += strspn(end, " ");

	const char *unit = *end ? strchr(units, ascii_lower(*end)) : units;
	const char *rest = *end ? end + 1 : end;

	if (!ascii_is_digit(*typed) || !unit ||
	    (*rest && !name_equal(rest, "B") && !name_equal(rest, "iB")))
		return error_new(PMUKIT_INVALID, "%s takes a size such as 500M or 2G, not '%s'",
		                 what, typed);
	number *= (double)BIT(10 * (unit - units));
	*size = number < (double)BIT(62) ? (uint64_t)number : BIT(62);
	return NULL;
}

struct pmukit_error *cache_open(struct file_cache *cache, const char *folder)
{
	const char *size = getenv("PMUKIT_CACHE_SIZE"), *home = getenv("HOME");

	cache->limit = USUAL_CACHE_SIZE;
	if (size && *size)
		TRY(cache_parse_size("PMUKIT_CACHE_SIZE", size, &cache->limit));
	if (!folder && (!home || !*home))
		return error_new(PMUKIT_NOT_FOUND, "HOME is not set");
	text_printf(&cache->folder, "%s%s", folder ?: home, folder ? "" : "/.debug");
	return text_check(&cache->folder);
}

bool cache_is_writable(const struct file_cache *cache)
{
	const char *folder = text_string(&cache->folder);

	return mkdir(folder, 0755) == 0 || access(folder, W_OK | X_OK) == 0;
}

struct pmukit_error *cache_make_temporary(struct file_cache *cache)
{
	text_truncate(&cache->folder, 0);
	text_printf(&cache->folder, "%s/pmukit-XXXXXX", secure_getenv("TMPDIR") ?: "/tmp");
	TRY(text_check(&cache->folder));
	if (!mkdtemp(cache->folder.data))
		return error_system(errno, "cannot make %s", cache->folder.data);
	cache->limit = UINT64_MAX;
	cache->is_temporary = true;
	return NULL;
}

static int remove_visited(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void cache_free(struct file_cache *cache)
{
	if (cache->is_temporary)
		nftw(cache->folder.data, remove_visited, 4, FTW_DEPTH | FTW_PHYS);
	text_free(&cache->folder);
}

static const char *entry_path(struct arena *arena, const char *folder, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	return arena_printf(arena, "%s/" OWN_CACHE_FOLDER "/%s", folder, build_id_format(id, text));
}

const char *cache_path(struct arena *arena, const char *folder, const struct build_id *id,
                       enum cache_part part)
{
	const char *entry = entry_path(arena, folder, id);

	return entry ? arena_printf(arena, "%s/%s", entry, part_names[part]) : NULL;
}

static bool is_elf_part(enum cache_part part)
{
	return part == CACHED_ELF || part == CACHED_DEBUG;
}

static bool is_sound(const char *path, const struct build_id *id, enum cache_part part)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };
	struct build_id found;

	if (!path || access(path, R_OK) < 0)
		return false;
	if (!is_elf_part(part))
		return true;

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = elf_file_open(path, &file);

	if (error)
		return false;
	elf_file_identify(&file, &found);
	return build_id_equal(&found, id);
}

static const char *perfs_path(struct arena *arena, const char *folder, const struct build_id *id,
                              enum cache_part part)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);
	return arena_printf(arena, "%s/.build-id/%.2s/%s/%s", folder, text, text + 2,
	                    part_names[part]);
}

/* If perf has its own, that one stays. */
static void link_for_perf(const char *folder, const struct build_id *id, struct arena *arena)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);

	const char *top = arena_printf(arena, "%s/.build-id", folder);
	const char *parent = arena_printf(arena, "%s/.build-id/%.2s", folder, text);
	const char *link = arena_printf(arena, "%s/.build-id/%.2s/%s", folder, text, text + 2);
	const char *target = entry_path(arena, "../..", id);

	if (is_fingerprint(id) || !top || !parent || !link || !target)
		return;
	mkdir(top, 0755);
	mkdir(parent, 0755);
	(void)!symlink(target, link);
}

static uint64_t sound_size(const char *path, const struct build_id *id, enum cache_part part)
{
	struct stat status;

	return is_sound(path, id, part) && stat(path, &status) == 0 ? status.st_size : 0;
}

bool cache_refresh(struct file_cache *cache, const struct build_id *id, enum cache_part part,
                   uint64_t least_size)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *folder = cache->folder.data, *entry = entry_path(&arena, folder, id);
	uint64_t size = sound_size(cache_path(&arena, folder, id, part), id, part);

	least_size = MAX(least_size, 1);
	if (!entry || size < least_size)
		return is_elf_part(part) &&
		       sound_size(perfs_path(&arena, folder, id, part), id, part) >= least_size;
	cache->bytes_kept += size;
	utimensat(AT_FDCWD, entry, NULL, 0);
	return true;
}

static struct pmukit_error *make_entry(const struct file_cache *cache, const char *entry,
                                       const char *origin, struct arena *arena)
{
	const char *own = arena_printf(arena, "%s/" OWN_CACHE_FOLDER, cache->folder.data);
	const char *label = arena_printf(arena, "%s/path", entry);

	TRY_ALLOC(own && label);
	/* It holds kernel addresses, and programs that other users may not read. */
	if ((mkdir(cache->folder.data, 0755) < 0 && errno != EEXIST) ||
	    (mkdir(own, 0700) < 0 && errno != EEXIST) ||
	    (mkdir(entry, 0700) < 0 && errno != EEXIST))
		return error_system(errno, "cannot write in %s", cache->folder.data);

	AUTO_CLOSE int fd = open(label, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? NULL : file_write_all(fd, origin, strlen(origin), label);
}

/* A link would keep a set-id program runnable after its upgrade. */
static bool link_file(int fd, const struct stat *status, const char *origin, const char *path)
{
	if (status->st_mode & (S_ISUID | S_ISGID))
		return false;
	if (linkat(AT_FDCWD, descriptor_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
		return true;
	/* No link is made from another mount namespace, but ours may show the same file. */
	return descriptor_is_at(fd, origin) &&
	       linkat(AT_FDCWD, origin, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* A file of /proc does not know its size, and another may grow for ever. */
static struct pmukit_error *copy_bytes(int from, int to, const struct stat *status,
                                       const char *path)
{
	off_t end = status->st_size ?: (off_t)USUAL_CACHE_SIZE / 16;
	char chunk[65536];
	ssize_t length = 0;

	for (off_t at = 0;
	     at < end && (length = pread(from, chunk, MIN(end - at, (off_t)sizeof(chunk)), at)) > 0;
	     at += length)
		TRY(file_write_all(to, chunk, length, path));
	return length < 0 ? error_system(errno, "cannot read it") : NULL;
}

static struct pmukit_error *store_file(int fd, const struct stat *status, bool may_link,
                                       const char *origin, const char *draft)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	AUTO_CLOSE int out = open(draft, flags, 0600 | (status->st_mode & S_IXUSR));
	bool is_clone = out >= 0 && ioctl(out, FICLONE, fd) == 0;

	if (out >= 0 && !is_clone && may_link) {
		unlink(draft);
		if (link_file(fd, status, origin, draft))
			return NULL;
		close(out);
		out = open(draft, flags, 0600);
	}
	if (out < 0)
		return error_system(errno, "cannot write %s", draft);
	if (!is_clone)
		TRY(copy_bytes(fd, out, status, draft));
	/* A large file's fingerprint includes the time. */
	futimens(out, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status->st_mtim });
	return NULL;
}

struct pmukit_error *cache_add(struct file_cache *cache, const struct build_id *id,
                               enum cache_part part, int fd, const char *origin)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *entry = entry_path(&arena, cache->folder.data, id);
	const char *path = cache_path(&arena, cache->folder.data, id, part);
	const char *draft = path ? arena_printf(&arena, "%s.%d.tmp", path, getpid()) : NULL;
	struct stat status;

	TRY_ALLOC(entry && draft);
	if (fstat(fd, &status) < 0)
		return error_system(errno, "cannot read it");
	if (cache->bytes_kept + status.st_size > cache->limit)
		return error_new(PMUKIT_LIMIT,
		                 "it does not fit the cache's %.0f MiB "
		                 "(PMUKIT_CACHE_SIZE)",
		                 (double)cache->limit / (1 << 20));
	TRY(make_entry(cache, entry, origin, &arena));
	cache->has_grown = true;
	unlink(draft);

	struct pmukit_error *error =
		store_file(fd, &status, is_elf_part(part) && !cache->never_links, origin, draft);

	if (!error && !is_sound(draft, id, part))
		error = error_new(PMUKIT_INVALID, "it was overwritten during the recording");
	if (!error && (stat(draft, &status) < 0 || rename(draft, path) < 0))
		error = error_system(errno, "cannot write %s", path);
	/* Renaming a link to another link of the same file leaves both. */
	unlink(draft);
	TRY(error);
	cache->bytes_kept += status.st_size;
	if (part == CACHED_ELF)
		link_for_perf(cache->folder.data, id, &arena);
	return NULL;
}
