#include "record/held_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "symbol/build_id.h"
#include "symbol/identity.h"
#include "symbol/kallsyms.h"
#include "symbol/live_process.h"
#include "symbol/named_file.h"
#include <fcntl.h>
#include <sys/mman.h>

#define MOST_TRIES 64
/* A file that is mapped more often is kept without asking whether it was sampled. */
#define MOST_RANGES 256
/* A stream's reader cannot wait for the end, but copying a larger file would lose samples. */
#define LARGEST_EARLY_COPY (32 << 20)
/* Reading kallsyms takes far longer than recording a short command. */
#define LEAST_KERNEL_SAMPLES 50

struct held_file {
	struct build_id id;
	const char *path;
	int fd, debug_fd;
	unsigned tries, range_count;
	bool is_settled; /* It was offered to the cache. */
};

struct held_range {
	uint64_t start, length;
	uint32_t file;
};

struct seen_inode {
	bool was_seen;
	struct timespec modified;
	off_t size;
	uint64_t version;
	struct build_id id;
};

static void release(struct held_file *file)
{
	close_at(&file->fd);
	close_at(&file->debug_fd);
	file->fd = file->debug_fd = -1;
}

void held_files_free(struct held_files *held)
{
	vector_for_each(file, &held->files)
		release(file);
	intern_table_free(&held->listed);
	intern_table_free(&held->ids);
	intern_table_free(&held->inodes);
	vector_free(&held->files);
	vector_free(&held->ranges);
	vector_free(&held->versions);
	arena_free(&held->arena);
}

struct pmukit_error *held_files_keep(struct held_files *held, const struct build_id *id,
                                     enum cache_part part, int fd, const char *origin,
                                     bool *is_kept)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = NULL;
	AUTO_CLOSE int readable = -1;
	struct stat status;

	/* One that is smaller has been stripped, which leaves its build id as it was. */
	*is_kept = fstat(fd, &status) == 0 && cache_refresh(held->cache, id, part, status.st_size);
	if (*is_kept)
		return NULL;
	error = named_file_open(descriptor_path(fd).text, &readable, &status)
	                ?: named_file_check_holes(readable, &status, origin)
	                           ?: cache_add(held->cache, id, part, readable, origin);
	*is_kept = !error;
	if (!error || held->has_failed_to_keep)
		return NULL;
	held->has_failed_to_keep = true;
	return notices_add(held->notices, NOTICE_FALLBACK, "keep the binaries yourself, or add -N",
	                   "cannot keep %s for later reports: %s", origin,
	                   pmukit_error_message(error));
}

static struct pmukit_error *keep_file(struct held_files *held, struct held_file *file)
{
	bool is_kept;

	file->is_settled = true;
	TRY(held_files_keep(held, &file->id, CACHED_ELF, file->fd, file->path, &is_kept));
	if (is_kept && file->debug_fd >= 0)
		TRY(held_files_keep(held, &file->id, CACHED_DEBUG, file->debug_fd, file->path,
		                    &is_kept));
	release(file);
	return NULL;
}

static bool must_keep_now(const struct held_files *held, const struct held_file *file)
{
	struct stat status;

	if (!descriptor_is_spare(MAX(file->fd, file->debug_fd)))
		return true;
	return held->writer->is_stream && !descriptor_is_at(file->fd, file->path) &&
	       fstat(file->fd, &status) == 0 && status.st_size <= LARGEST_EARLY_COPY;
}

static struct pmukit_error *hold(struct held_files *held, const struct task_record *mapping,
                                 const struct build_id *id)
{
	uint32_t index;

	TRY(vector_reserve(&held->files, held->files.count + 1));
	TRY(intern_add(&held->ids, id->bytes, id->size, &index));
	if (index == held->files.count)
		TRY(vector_push(&held->files,
		                (struct held_file){ *id, arena_string(&held->arena, mapping->name),
		                                    .fd = -1, .debug_fd = -1 }));

	struct held_file *file = &held->files.items[index];

	TRY_ALLOC(file->path);
	if (file->range_count <= MOST_RANGES && ++file->range_count <= MOST_RANGES)
		TRY(vector_push(&held->ranges,
		                (struct held_range){ mapping->start, mapping->length, index }));
	/* One that has stayed out of reach is tried ever more rarely. */
	if (file->fd >= 0 || file->is_settled ||
	    (++file->tries > MOST_TRIES && file->tries % MOST_TRIES))
		return NULL;
	file->fd = pin_by_id(&held->parents, mapping, id);
	if (file->fd < 0)
		return NULL;
	file->debug_fd = pin_debug_file(mapping, file->fd, id);
	return must_keep_now(held, file) ? keep_file(held, file) : NULL;
}

static struct pmukit_error *write_note(struct held_files *held, const struct inode_id *inode,
                                       const struct build_id *id)
{
	struct note_key key = note_of_inode(inode);

	return writer_add_build_id(held->writer,
	                           &(struct recorded_file){ .path = key.text, .build_id = *id });
}

/* Looks at the file again for each mapping, since `cp` rewrites one in place. */
static struct pmukit_error *
identify_inode(struct held_files *held, const struct task_record *mapping, struct seen_inode *seen)
{
	AUTO_CLOSE int pinned = pin_by_inode(&held->parents, mapping, false);
	struct inode_id inode = mapping->inode;
	struct stat status = { 0 };
	struct build_id id = { 0 };

	/* Out of reach, it is taken to be unchanged, unless it can be seen to have changed. */
	if (pinned < 0) {
		AUTO_CLOSE int changed = pin_by_inode(&held->parents, mapping, true);

		if (seen->was_seen &&
		    (changed < 0 || fstat(changed, &status) < 0 ||
		     nanoseconds_of(status.st_mtim) == nanoseconds_of(seen->modified)))
			return NULL;
		status = (struct stat){ 0 };
	} else if (fstat(pinned, &status) < 0 ||
	           (seen->was_seen && status.st_size == seen->size &&
	            nanoseconds_of(status.st_mtim) == nanoseconds_of(seen->modified))) {
		return NULL;
	}

	bool is_known = pinned < 0 || identify_pinned(pinned, &id);
	bool is_same = seen->was_seen && build_id_equal(&id, &seen->id);

	*seen = (struct seen_inode){ true, status.st_mtim, status.st_size,
		                     seen->version + (seen->was_seen && !is_same), id };
	inode.generation += seen->version << 32;
	return is_known && !is_same ? write_note(held, &inode, &id) : NULL;
}

static struct pmukit_error *identify_mapping(struct held_files *held, struct task_record *mapping,
                                             struct build_id *id)
{
	uint32_t index;

	if (mapping->protection & PROT_EXEC) {
		TRY(vector_reserve(&held->versions, held->versions.count + 1));
		TRY(intern_add(&held->inodes, &mapping->inode, sizeof(mapping->inode), &index));
		if (index == held->versions.count)
			TRY(vector_push(&held->versions, (struct seen_inode){ 0 }));
		TRY(identify_inode(held, mapping, &held->versions.items[index]));
	} else if (!intern_find(&held->inodes, &mapping->inode, sizeof(mapping->inode), &index)) {
		return NULL;
	}
	*id = held->versions.items[index].id;
	mapping->inode.generation += held->versions.items[index].version << 32;
	return NULL;
}

/* perf goes by this list, and so do readers of a mapping that has neither a build id nor a note. */
static struct pmukit_error *list_build_id(struct held_files *held, const char *path,
                                          const struct build_id *id)
{
	AUTO_TEXT struct text key = { 0 };
	size_t known = held->listed.keys.count;
	uint32_t index;

	text_add_bytes(&key, path, strlen(path) + 1);
	text_add_bytes(&key, id->bytes, id->size);
	TRY(text_check(&key));
	TRY(intern_add(&held->listed, key.data, key.length, &index));
	if (index < known)
		return NULL;
	return writer_add_build_id(held->writer,
	                           &(struct recorded_file){ path, *id, PERF_RECORD_MISC_USER });
}

struct pmukit_error *held_files_see_mapping(struct held_files *held, struct task_record *mapping,
                                            bool *is_elf)
{
	struct build_id id = mapping->build_id;

	*is_elf = false;
	/* The kernel's id stands for the vDSO. With its own, perf would seek it only in ~/.debug.
	 */
	if (mapping->name[0] != '/' || mapping->name[1] == '/')
		return NULL;
	if (!id.size && mapping->inode.number)
		TRY(identify_mapping(held, mapping, &id));
	*is_elf = id.size;
	if (!id.size || !(mapping->protection & PROT_EXEC))
		return NULL;
	if (!is_fingerprint(&id))
		TRY(list_build_id(held, mapping->name, &id));
	return held->cache ? hold(held, mapping, &id) : NULL;
}

/* They outlast the kernel's upgrade. Hidden addresses would be of no use. */
static void keep_kernel(struct file_cache *cache, bool with_symbols)
{
	struct build_id id;
	size_t size;
	const void *vdso = running_vdso_image(&size);

	running_kernel_build_id(&id);
	if (!id.size)
		return;
	if (vdso && !cache_refresh(cache, &id, CACHED_VDSO, 0)) {
		AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

		pmukit_error_free(file_write_all(fd, vdso, size, "")
		                          ?: cache_add(cache, &id, CACHED_VDSO, fd, "[kernel]"));
	}
	if (with_symbols && !cache_refresh(cache, &id, CACHED_KALLSYMS, 0)) {
		AUTO_CLOSE int fd = open(LIVE_KALLSYMS, O_RDONLY | O_CLOEXEC);

		pmukit_error_free(cache_add(cache, &id, CACHED_KALLSYMS, fd, "[kernel]"));
	}
}

struct pmukit_error *held_files_finish(struct held_files *held, const struct sampled_set *sampled)
{
	AUTO_VECTOR struct cache_entries removed = { 0 };

	if (!held->cache)
		return NULL;
	vector_for_each(range, &held->ranges) {
		struct held_file *file = &held->files.items[range->file];

		if (file->fd >= 0 && (file->range_count > MOST_RANGES ||
		                      sampled_set_has_code(sampled, range->start, range->length)))
			TRY(keep_file(held, file));
	}
	if (sampled->pids.keys.count && !held->cache->is_temporary)
		keep_kernel(held->cache,
		            held->shows_kernel && sampled->kernel_samples >= LEAST_KERNEL_SAMPLES);
	if (held->cache->has_grown)
		pmukit_error_free(
			cache_prune(held->cache, held->cache->limit, &held->arena, &removed));
	held->cache->has_grown = false;
	held->cache->bytes_kept = 0;
	return NULL;
}
