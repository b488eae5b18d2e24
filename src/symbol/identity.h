/*
 * What tells one file from another: its build id or, in the same form, a fingerprint.
 *
 * What the kernel's records do not say, the recorder adds to the recording's list of build ids as
 * notes. A note has no CPU mode, which makes perf pass over it, and a key in place of a path.
 */
#pragma once

#include "symbol/elf_file.h"
#include <limits.h>

/* The GNU build id; else a fingerprint of Go's build id; else that of file_fingerprint(). */
void elf_file_identify(const struct elf_file *file, struct build_id *id);
/* Of the size and the contents. For a large file, its ends and its time of modification. */
void file_fingerprint(int fd, struct build_id *id);
bool is_fingerprint(const struct build_id *id);
/* Unlike a build id, it is not shared with a debug file, nor kept by `strip`. */
bool is_fingerprint_of_contents(const struct build_id *id);

struct note_key {
	char text[NAME_MAX + 64];
};

/* The identity of what was mapped with no build id. It is empty if the file was out of reach. */
struct note_key note_of_inode(const struct inode_id *inode);
/* A JIT's map or jitdump, by the path that a report looks for, as it was copied to the cache. */
struct note_key note_of_jit_file(int32_t pid, const char *path);
/* A map that an earlier process with the same pid had left. */
struct note_key note_of_stale_map(int32_t pid);
