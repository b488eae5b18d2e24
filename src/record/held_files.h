/*
 * The programs and libraries that are mapped. Each is identified and opened at first sight, through
 * its process: by the end a container may be gone, or a build may have replaced the file.
 */
#pragma once

#include "record/pin.h"
#include "record/sampled.h"
#include "symbol/cache.h"

/* Set the first three members and zero the rest. */
struct held_files {
	struct writer *writer;
	struct file_cache *cache; /* NULL if nothing is to be kept. */
	struct notices *notices;

	struct intern_table listed; /* Pairs of a path and a build id. */
	struct intern_table ids;
	VECTOR(struct held_file) files; /* By the id in `ids`. */
	VECTOR(struct held_range) ranges;
	struct intern_table inodes;
	VECTOR(struct seen_inode) versions; /* By the id in `inodes`. */
	struct known_parents parents;
	bool shows_kernel; /* Its addresses are not hidden from this user. */
	bool has_failed_to_keep;
	struct arena arena;
};

void held_files_free(struct held_files *held);

/*
 * `mapping->time` is the time of day. If the inode has held other contents in this recording, the
 * high half of its generation is changed to tell them apart. `*is_elf` is false for what is not
 * known to be a program or a library.
 */
MUST_CHECK struct pmukit_error *held_files_see_mapping(struct held_files *held,
                                                       struct task_record *mapping, bool *is_elf);

/* Adds an open file to the cache. Failure is only a notice, and leaves `*is_kept` false. */
MUST_CHECK struct pmukit_error *held_files_keep(struct held_files *held, const struct build_id *id,
                                                enum cache_part part, int fd, const char *origin,
                                                bool *is_kept);
/* Keeps those that were sampled, and brings the cache back within its limit. */
MUST_CHECK struct pmukit_error *held_files_finish(struct held_files *held,
                                                  const struct sampled_set *sampled);
