/*
 * Recorded files, kept in perf's build-id cache. Ours lie in a folder of their own, and perf finds
 * them by its usual links, so pruning never touches what perf stored:
 *
 *	.pmukit/ID/{elf,debug,jit,kallsyms,vdso}, and `path`, which says where they came from
 *	.build-id/I/D -> ../../.pmukit/ID
 *
 * A hard link changes with a file that is rewritten in place, so readers check what they find.
 */
#pragma once

#include "base/text.h"
#include "perfdata/recording.h"

#define OWN_CACHE_FOLDER ".pmukit"
#define USUAL_CACHE_SIZE ((uint64_t)2 << 30)

/* Zero it, and free it even if cache_open() fails. */
struct file_cache {
	struct text folder;
	uint64_t limit;
	uint64_t bytes_kept; /* By this run, which must not push its own files out. */
	bool has_grown, is_temporary;
	bool never_links;
};

/* A NULL folder means ~/.debug. The limit comes from PMUKIT_CACHE_SIZE. It creates nothing. */
MUST_CHECK struct pmukit_error *cache_open(struct file_cache *cache, const char *folder);
bool cache_is_writable(const struct file_cache *cache);
/* Uses a new folder with no limit instead, which cache_free() removes. */
MUST_CHECK struct pmukit_error *cache_make_temporary(struct file_cache *cache);
void cache_free(struct file_cache *cache);
/* A number of bytes, or one with K, M, G or T. `what` names it in the error. */
MUST_CHECK struct pmukit_error *cache_parse_size(const char *what, const char *typed,
                                                 uint64_t *size);

enum cache_part {
	CACHED_ELF,
	CACHED_DEBUG,
	CACHED_JIT,
	CACHED_KALLSYMS,
	CACHED_VDSO, /* Under the kernel's build id. */
};

/* NULL if memory ran out. */
const char *cache_path(struct arena *arena, const char *folder, const struct build_id *id,
                       enum cache_part part);
/* Whether we or perf have a sound copy. Ours then counts as just used. */
bool cache_refresh(struct file_cache *cache, const struct build_id *id, enum cache_part part,
                   uint64_t least_size);
/* Clones, links or copies an open file. What is not an ELF file may change, and is never linked. */
MUST_CHECK struct pmukit_error *cache_add(struct file_cache *cache, const struct build_id *id,
                                          enum cache_part part, int fd, const char *origin);

struct cache_entry {
	const char *id, *origin;
	uint64_t size;
	struct timespec used;
};

struct cache_entries VECTOR_OF(struct cache_entry);

/* Ours alone, the most recently used first. */
MUST_CHECK struct pmukit_error *cache_list(const struct file_cache *cache, struct arena *arena,
                                           struct cache_entries *entries);
/* Removes the least recently used until at most `limit` bytes are left, and lists them. */
MUST_CHECK struct pmukit_error *cache_prune(const struct file_cache *cache, uint64_t limit,
                                            struct arena *arena, struct cache_entries *removed);
/* Of a file in an entry's folder. perf adds its probes there, through the entry's link. */
bool cache_is_own_name(const char *name);
