#include "symbol/same_build.h"

#include "symbol/build_id.h"
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

const char own_vdso[] = "this kernel's vDSO";

struct pmukit_error *open_candidate(struct symbol_store *store, const char *path,
                                    struct elf_file *file)
{
	if (path != own_vdso)
		return elf_file_open(path, file);
	if (!store->vdso) {
		const void *image = running_vdso_image(&store->vdso_size);

		if (!image)
			return error_new(PMUKIT_INVALID, "this process has no vDSO");
		/* libelf wants memory that it may write to. */
		TRY_ALLOC(store->vdso = arena_copy(&store->arena, image, store->vdso_size));
	}
	return elf_file_open_image(store->vdso, store->vdso_size, file);
}

struct pmukit_error *check_build_id(Elf *elf, const char *path, const struct build_id *wanted)
{
	char text[BUILD_ID_TEXT_SIZE], wanted_text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	elf_find_build_id(elf, &id);
	if (!wanted->size || build_id_equal(&id, wanted))
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "%s is another build (its build id is %s, the recording's %s)", path,
	                 id.size ? build_id_format(&id, text) : "missing",
	                 build_id_format(wanted, wanted_text));
}

struct pmukit_error *check_fingerprint(const struct elf_file *file, const char *path,
                                       const struct build_id *wanted)
{
	struct build_id id;

	if (!wanted->size)
		return NULL;
	elf_file_identify(file, &id);
	return build_id_equal(&id, wanted)
	               ? NULL
	               : error_new(PMUKIT_INVALID, "%s is another build (its %s)", path,
	                           is_fingerprint_of_contents(wanted) ? "contents differ"
	                                                              : "Go build id differs");
}

struct pmukit_error *open_found_file(struct symbol_store *store, const struct binary *binary,
                                     const char *path, struct elf_file *file)
{
	const struct found_files *found = &binary->contents->found;

	TRY(open_candidate(store, path, file));
	if (path == found->loaded)
		TRY(check_fingerprint(file, path, &found->fingerprint));
	return check_build_id(file->elf, path, &found->build_id);
}

bool recorded_kernel_is_running(const struct symbol_store *store)
{
	struct build_id running;
	struct utsname host;

	running_kernel_build_id(&running);
	if (store->kernel && store->kernel->build_id.size && running.size)
		return build_id_equal(&store->kernel->build_id, &running);
	return uname(&host) == 0 && strcmp(host.release, store->header->os_release) == 0 &&
	       strcmp(host.machine, store->header->machine) == 0;
}

bool binary_is_identified(const struct binary *binary)
{
	return binary->build_id.size || binary->contents->evidence.fingerprint.size;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* With no build id to compare, a file that is younger than the recording may have been rebuilt. */
static struct pmukit_error *warn_if_younger(struct symbol_store *store, const struct binary *binary)
{
	struct stat recording, file;

	if (binary_is_identified(binary) || binary->kind != BINARY_FILE ||
	    !binary->contents->found.loaded || *store->options.symfs ||
	    stat(store->header->path, &recording) < 0 || !S_ISREG(recording.st_mode) ||
	    stat(binary->contents->found.loaded, &file) < 0 ||
	    !is_later(file.st_mtim, recording.st_mtim))
		return NULL;
	binary->contents->found.is_in_doubt = true;
	return notices_add(&store->notices, NOTICE_DOUBTFUL_NAMES,
	                   "give the recorded files with --symfs",
	                   "symbols may be wrong: %s was changed after the recording, which has no "
	                   "build id to check it against",
	                   binary->path);
}

bool recording_is_from_another_host(const struct symbol_store *store)
{
	struct utsname host;

	return *store->header->hostname && uname(&host) == 0 &&
	       strcmp(host.nodename, store->header->hostname) != 0;
}

/* On the machine that recorded it, or under --symfs, a file is most likely the right one. */
static struct pmukit_error *warn_if_unchecked(struct symbol_store *store,
                                              const struct binary *binary)
{
	if (binary_is_identified(binary) || binary->kind == BINARY_KERNEL ||
	    binary->kind == BINARY_VDSO || *store->options.symfs ||
	    !recording_is_from_another_host(store))
		return NULL;
	binary->contents->found.is_in_doubt = true;
	if (store->has_warned_unchecked)
		return NULL;
	store->has_warned_unchecked = true;
	return notices_add(&store->notices, NOTICE_DOUBTFUL_NAMES,
	                   "give that machine's files with --symfs",
	                   "symbols may be wrong: the recording is from %s and has no build id to "
	                   "check this machine's %s against",
	                   store->header->hostname, binary->path);
}

struct pmukit_error *warn_if_unproven(struct symbol_store *store, const struct binary *binary)
{
	return warn_if_younger(store, binary) ?: warn_if_unchecked(store, binary);
}
