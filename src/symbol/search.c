#include "symbol/search.h"

#include "base/file.h"
#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/cache.h"
#include "symbol/debuginfod.h"
#include "symbol/live_process.h"
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

struct search {
	struct symbol_store *store;
	const struct binary *binary;
	struct found_files *found;
	/* The name and the checksum of the debug file, from .gnu_debuglink. */
	const char *link;
	uint32_t link_checksum;
	bool has_recorded_inode; /* The file with the code is known to have it. */
	struct arena arena;
};

static struct pmukit_error *check_arch(const struct search *search, Elf *elf, const char *path)
{
	enum arch recorded = search->store->header->arch, arch = elf_arch(elf);

	if (recorded == ARCH_UNKNOWN || arch == recorded ||
	    (recorded == ARCH_ARM64 && arch == ARCH_ARM))
		return NULL;
	return error_new(PMUKIT_INVALID, "%s is for %s, and the recording is from %s", path,
	                 arch_name(arch), arch_name(recorded));
}

/* The CRC-32 of gzip, which is all that ties a debug file to a binary with no build id. */
static uint32_t file_checksum(int fd)
{
	uLong checksum = 0;
	uint8_t chunk[16384];
	ssize_t length;

	for (off_t at = 0; (length = pread(fd, chunk, sizeof(chunk), at)) > 0; at += length)
		checksum = crc32(checksum, chunk, length);
	return checksum;
}

static struct pmukit_error *check_file(const struct search *search, const struct elf_file *file,
                                       const char *path)
{
	if (search->found->build_id.size)
		return check_build_id(file->elf, path, &search->found->build_id);
	if (!search->found->loaded)
		return check_fingerprint(file, path, &search->found->fingerprint)
		               ?: check_arch(search, file->elf, path);
	if (search->link && file_checksum(file->fd) == search->link_checksum)
		return NULL;
	return error_new(PMUKIT_INVALID, "%s is another build", path);
}

/* Takes from a file the parts that are still lacking. The error says why it is of no use. */
static struct pmukit_error *take_file(struct search *search, const char *path)
{
	struct found_files *found = search->found;
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY_ALLOC(path);
	TRY(open_candidate(search->store, path, &file));
	TRY(check_file(search, &file, path));
	if (path != own_vdso)
		TRY_ALLOC(path = arena_string(&search->store->arena, path));
	if (!found->symbols && elf_has_symbols(file.elf))
		found->symbols = path;
	if (!found->dwarf && elf_has_dwarf(file.elf))
		found->dwarf = path;
	if (found->loaded)
		return NULL;
	/* The kernel and its modules are placed without program headers. */
	if (!elf_has_code(file.elf) && search->binary->kind != BINARY_KERNEL &&
	    search->binary->kind != BINARY_MODULE)
		return error_new(PMUKIT_INVALID, "%s holds only debug information", path);

	const char *link = dwelf_elf_gnu_debuglink(file.elf, &search->link_checksum);

	if (link)
		TRY_ALLOC(search->link = arena_string(&search->arena, link));
	elf_find_build_id(file.elf, &found->build_id);
	found->loaded = path;
	return NULL;
}

/* For places where a file may well not be. */
PRINTF_LIKE(2, 3)
static struct pmukit_error *try_file(struct search *search, const char *format, ...)
{
	AUTO_TEXT struct text path = { 0 };
	va_list arguments;

	if (search->found->loaded && search->found->symbols && search->found->dwarf)
		return NULL;
	va_start(arguments, format);
	text_vprintf(&path, format, arguments);
	va_end(arguments);
	TRY(text_check(&path));

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = take_file(search, path.data);

	return error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY ? TAKE(error) : NULL;
}

static struct pmukit_error *try_cached(struct search *search, const struct build_id *id,
                                       enum cache_part part)
{
	vector_for_each(cache, &search->store->caches) {
		const char *path = cache_path(&search->arena, *cache, id, part);

		TRY_ALLOC(path);
		TRY(try_file(search, "%s", path));
	}
	return NULL;
}

static struct pmukit_error *try_own_cache(struct search *search)
{
	const struct binary *kernel = search->store->kernel;
	struct build_id id = search->found->build_id;

	if (search->binary->kind == BINARY_VDSO && kernel && kernel->build_id.size)
		return try_cached(search, &kernel->build_id, CACHED_VDSO);
	if (id.size)
		return try_cached(search, &id, CACHED_ELF) ?: try_cached(search, &id, CACHED_DEBUG);
	id = search->found->fingerprint;
	return id.size && !search->found->loaded ? try_cached(search, &id, CACHED_ELF) : NULL;
}

/* An overlay may put the layer's number in the high bits. */
static bool has_inode(const char *path, const struct binary *binary)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (uint32_t)status.st_ino == (uint32_t)binary->inode.number;
}

static struct pmukit_error *try_pinned(struct search *search, int pinned, bool by_inode)
{
	struct found_files before = *search->found;

	if (pinned < 0)
		return NULL;
	if (by_inode && !has_inode(descriptor_path(pinned).text, search->binary)) {
		close(pinned);
		return NULL;
	}

	const char *path = store_keep_pinned(search->store, pinned);

	if (!path)
		return NULL;
	if (by_inode)
		search->found->build_id.size = 0;
	TRY(try_file(search, "%s", path));
	search->has_recorded_inode = by_inode && search->found->loaded;
	if (!search->found->loaded) {
		*search->found = before;
		close(search->store->pinned.items[--search->store->pinned.count]);
	}
	return NULL;
}

/* While its process runs, a file can be had even if it was deleted or lies in a container. */
static struct pmukit_error *try_process(struct search *search, const char *path, bool by_inode)
{
	const struct file_evidence *seen = &search->binary->contents->evidence;
	const struct found_files *found = search->found;

	if (search->binary->kind != BINARY_FILE || seen->pid <= 0)
		return NULL;
	if (!found->loaded)
		TRY(try_pinned(search, process_pin_mapping(seen->pid, seen->start, seen->length),
		               by_inode));
	if (!found->loaded)
		TRY(try_pinned(search, process_pin_path(seen->pid, path), by_inode));
	return found->loaded ? NULL : try_pinned(search, process_pin_program(seen->pid), by_inode);
}

static struct pmukit_error *try_by_build_id(struct search *search)
{
	/* Before version 4.8, perf kept the file itself where it now has a folder. */
	static const char *const cached[] = { "/elf", "/vdso", "/debug", "" };
	const char *roots[] = { search->store->options.symfs, "" };
	char id[BUILD_ID_TEXT_SIZE];

	if (!search->found->build_id.size)
		return NULL;
	build_id_format(&search->found->build_id, id);
	vector_for_each(cache, &search->store->caches)
		array_for_each(name, cached)
			TRY(try_file(search, "%s/.build-id/%.2s/%s%s", *cache, id, id + 2, *name));
	for (size_t i = *roots[0] ? 0 : 1; i < ARRAY_SIZE(roots); i++)
		TRY(try_file(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", roots[i], id,
		             id + 2));
	return NULL;
}

static struct pmukit_error *try_by_name(struct search *search, const char *path)
{
	const char *root = search->store->options.symfs, *slash = strrchr(path, '/');
	int folder = slash ? (int)(slash + 1 - path) : 0;

	if (search->link) {
		TRY(try_file(search, "%s%.*s%s", root, folder, path, search->link));
		TRY(try_file(search, "%s%.*s.debug/%s", root, folder, path, search->link));
		TRY(try_file(search, "%s" DEBUG_ROOT "%.*s%s", root, folder, path, search->link));
	}
	if (!search->found->build_id.size)
		return NULL;
	TRY(try_file(search, "%s" DEBUG_ROOT "%s.debug", root, path));
	TRY(try_file(search, "%s" DEBUG_ROOT "%s", root, path));
	/* Packages that predate the merged /usr keep /usr/lib's debug files under /lib. */
	if (skip_prefix(path, "/usr/"))
		TRY(try_file(search, "%s" DEBUG_ROOT "%s", root, path + strlen("/usr")));
	return *root ? try_file(search, "%s/%s", root, path + folder) : NULL;
}

static struct pmukit_error *try_kernel_places(struct search *search)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
	};
	const char *root = search->store->options.symfs;

	if (!search->found->build_id.size)
		return NULL;
	TRY(try_file(search, "%s%svmlinux", root, *root ? "/" : ""));
	TRY(try_file(search, "%s/boot/vmlinux", root));
	array_for_each(place, places)
		TRY(try_file(search, "%s%s%s%s", root, (*place)[0],
		             search->store->header->os_release, (*place)[1]));
	return NULL;
}

/* The file at the place that the recording or the user names. */
static struct pmukit_error *take_named_file(struct search *search, const char *path)
{
	const struct binary *binary = search->binary;
	const struct symbol_options *options = &search->store->options;

	if (binary->kind == BINARY_KERNEL && options->vmlinux)
		return take_file(search, options->vmlinux);
	if (binary->kind == BINARY_VDSO) {
		if (binary->build_id.size || recorded_kernel_is_running(search->store))
			return take_file(search, own_vdso);
		return error_new(PMUKIT_INVALID, "the recording is not known to be of this kernel");
	}
	if (path[0] == '[')
		return error_new(PMUKIT_INVALID, "the recording names no file for it");
	if (has_suffix(binary->path, DELETED) && !binary_is_identified(binary))
		return error_new(PMUKIT_INVALID, "%s was deleted, and has no recorded build id",
		                 path);
	if (binary->contents->evidence.is_noted && !binary_is_identified(binary) &&
	    !*options->symfs)
		return error_new(PMUKIT_INVALID,
		                 "%s has no build id, and was replaced or out of reach before the "
		                 "recorder could identify it",
		                 path);

	struct pmukit_error *error =
		take_file(search, arena_printf(&search->arena, "%s%s%s", options->symfs,
	                                       *options->symfs && path[0] != '/' ? "/" : "", path));

	return error && has_suffix(binary->path, DELETED) ? error_wrap(error, "it was deleted")
	                                                  : error;
}

/* Only a path and an inode stand for it, or a build id that may be of another file at that path. */
static bool is_known_only_by_inode(const struct search *search)
{
	const struct binary *binary = search->binary;
	const struct file_evidence *evidence = &binary->contents->evidence;

	return binary->kind == BINARY_FILE && binary->inode.number && !evidence->is_noted &&
	       !*search->store->options.symfs &&
	       (!binary->build_id.size ||
	        search->store->path_uses.items[evidence->path_id].has_several_inodes);
}

/* The user may well give the same program unstripped, which a fingerprint does not recognise. */
static struct pmukit_error *take_on_trust(struct search *search, const char *path)
{
	const char *symfs = search->store->options.symfs;

	if (search->found->loaded || !*symfs ||
	    !is_fingerprint_of_contents(&search->found->fingerprint))
		return NULL;
	search->found->fingerprint.size = 0;
	TRY(try_file(search, "%s%s", symfs, path));
	if (!search->found->loaded)
		return NULL;
	search->found->is_in_doubt = true;
	return notices_add(&search->store->notices, NOTICE_DOUBTFUL_NAMES, NULL,
	                   "symbols may be wrong: %s differs from the recorded file, which has no "
	                   "build id",
	                   search->found->loaded);
}

static struct pmukit_error *try_server(struct search *search, enum fetched_part part)
{
	struct fetch fetch = { part, &search->found->build_id, search->binary->name };
	const char *path;

	TRY(debuginfod_fetch(search->store, fetch, &path));
	return path ? try_file(search, "%s", path) : NULL;
}

struct pmukit_error *search_servers(struct symbol_store *store, struct binary *binary)
{
	struct search search = { store, binary, .found = &binary->contents->found };

	if (binary->contents->has_asked_for_debug_file)
		return NULL;
	binary->contents->has_asked_for_debug_file = true;

	struct pmukit_error *error = try_server(&search, FETCH_DEBUG_FILE);

	arena_free(&search.arena);
	return error;
}

static struct pmukit_error *search_places(struct search *search)
{
	const struct binary *binary = search->binary;
	const char *recorded = binary->contents->file_path;
	size_t length = strlen(recorded) - (has_suffix(recorded, DELETED) ? strlen(DELETED) : 0);
	const char *path = arena_substring(&search->arena, recorded, length);

	TRY_ALLOC(path);
	if (is_known_only_by_inode(search)) {
		search->has_recorded_inode =
			!has_suffix(recorded, DELETED) && has_inode(path, binary);
		if (!search->has_recorded_inode)
			TRY(try_process(search, path, true));
	}

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *cause = search->found->loaded ? NULL : take_named_file(search, path);

	if (binary->kind == BINARY_KERNEL && search->store->options.vmlinux)
		return TAKE(cause);
	TRY(try_own_cache(search));
	TRY(try_by_build_id(search));
	if (binary_is_identified(binary))
		TRY(try_process(search, path, false));
	TRY(take_on_trust(search, path));
	if (binary->kind == BINARY_KERNEL)
		TRY(try_kernel_places(search));
	if (path[0] == '/')
		TRY(try_by_name(search, path));
	if (!search->found->loaded && binary->kind == BINARY_FILE)
		TRY(try_server(search, FETCH_BINARY));
	return search->found->loaded ? NULL : TAKE(cause);
}

static struct pmukit_error *warn_if_other_inode(const struct search *search)
{
	const struct binary *binary = search->binary;

	if (!is_known_only_by_inode(search) || search->has_recorded_inode ||
	    (!binary->build_id.size && recording_is_from_another_host(search->store)))
		return NULL;
	search->found->is_in_doubt = true;
	return notices_add(
		&search->store->notices, NOTICE_DOUBTFUL_NAMES,
		"give the recorded files with --symfs, or record with pmukit",
		binary->build_id.size
			? "symbols may be wrong: %s was several files, as in containers, "
			  "and the recording has one build id for them"
			: "symbols may be wrong: %s has another inode than the recorded "
			  "file, and no build id to check",
		binary->path);
}

struct pmukit_error *search_files(struct symbol_store *store, struct binary *binary)
{
	struct search search = { store, binary, .found = &binary->contents->found };

	TRY(store_complete_build_id(store, binary));
	search.found->build_id = binary->build_id;
	search.found->fingerprint = binary->contents->evidence.fingerprint;

	struct pmukit_error *error = search_places(&search);

	arena_free(&search.arena);
	if (error)
		return error;
	TRY(warn_if_other_inode(&search));
	return warn_if_unproven(store, binary);
}
