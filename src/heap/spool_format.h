/*
 * The spool: a file of fixed size that the recorder and the preloaded library both map. A thread
 * takes a free chunk and fills it with records, and the recorder reads them and frees the chunk. It
 * lasts only for one recording, so it is in the host's byte order and has no version.
 */
#pragma once

#include "base/clock.h"
#include <pthread.h>
#include <stdint.h>

#define SPOOL_PATH_VARIABLE "PMUKIT_HEAP_LOG"
#define SPOOL_MAGIC UINT64_C(0x324c4f4f50534b50)
#define SPOOL_CHUNK_WORDS 1023
#define SPOOL_MOST_CHUNKS 8192
/* In a chunk's `used`: its thread will add no more. */
#define SPOOL_SEALED (UINT32_C(1) << 31)
/* Unoptimised Rust and C++ reach the allocator through some twenty frames of their libraries. */
#define SPOOL_MOST_FRAMES 24

struct spool_chunk {
	uint32_t process; /* A serial number: pids repeat, and differ between namespaces. */
	uint32_t used;    /* Words. It is stored last, so a record is whole or absent. */
	uint64_t words[SPOOL_CHUNK_WORDS];
};

struct spool_file {
	uint64_t magic;
	uint64_t pid_namespace; /* The inode of the recorder's. */
	uint32_t patience_ms; /* How long a thread waits for a free chunk before all logging stops.
	                       */
	uint64_t first_tick;  /* Of the time-stamp counter; 0 if times are CLOCK_MONOTONIC. */
	uint64_t stop_time;   /* 0 while logging goes on. */

	_Alignas(128) uint32_t last_process;
	pthread_mutex_t recorder; /* Robust, and held for as long as the recorder lives. */
	uint64_t free_chunks[SPOOL_MOST_CHUNKS / 64];

	_Alignas(4096) struct spool_chunk chunks[]; /* A mapping promises no more. */
};

/*
 * A record's first word is its spool_time(), shifted left to make room for its kind. Of
 * records with the same time, the lower kind is first.
 *
 * A process in another pid namespace does not know the pid that its samples have. So before its
 * SPOOL_BEGIN it makes page `process % pages` of the spool write-only for a moment, and the
 * kernel's record of that mapping has the pid.
 */
#define SPOOL_KIND_BITS 3

enum spool_kind {
	SPOOL_FORK,     /* The serial number that the child will have. */
	SPOOL_BEGIN,    /* The pid, or 0 in another namespace. */
	SPOOL_FREE,     /* Address. */
	SPOOL_STACK,    /* A hash, then SPOOL_MOST_FRAMES return addresses, or fewer and zeros. */
	SPOOL_ALLOCATE, /* Address, size, the stack's hash. */
};

static inline unsigned spool_record_words(enum spool_kind kind)
{
	return kind == SPOOL_ALLOCATE ? 4 : kind == SPOOL_STACK ? 2 + SPOOL_MOST_FRAMES : 2;
}

/* The counter costs half as much as the clock, and no time namespace shifts it. */
static inline uint64_t spool_time(const struct spool_file *file)
{
#ifdef __x86_64__
	if (file->first_tick)
		return __builtin_ia32_rdtsc() - file->first_tick;
#endif
	(void)file;
	return monotonic_time();
}
