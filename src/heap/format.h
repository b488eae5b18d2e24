/*
 * The heap log, little-endian on every host: a header of HEAP_UNIT bytes, and then
 *
 *   version 2: entries in time order, of the blocks that samples may have touched;
 *   version 1: chunks that each start at a multiple of HEAP_UNIT and hold one thread's records in
 *              time order, of every block. Space that was never written is zero.
 */
#pragma once

#include <stdint.h>

#define HEAP_MAGIC "PMUKHEAP"
#define HEAP_VERSION 2
#define HEAP_UNIT 4096
#define HEAP_CHUNK_MAGIC 0x4b4e4843 /* "CHNK" */
#define HEAP_MAX_CHUNK (1 << 18)
#define HEAP_MAX_STOPS 250

#define HEAP_LIBRARY_NAME "pmukit-heap.so"
#define HEAP_SUFFIX ".heap"
/* Until the recording ends, this follows instead, and then the id in 16 hexadecimal digits. */
#define HEAP_RUNNING_SUFFIX ".heap-"
/* In the recording's command line, followed by the log's id in hexadecimal. */
#define HEAP_ID_WORD "--heap-log="

/* A process that could log no more, or with a pid of 0 all of them. The last slot, once used,
 * stands for every process. */
struct heap_stop {
	uint64_t time;
	uint32_t pid;
	uint32_t error_number;
};

struct heap_header {
	char magic[8];
	uint64_t version;
	uint64_t id;
	uint64_t final_size; /* A shorter file was cut. */
	uint64_t unused[2];
	struct heap_stop stops[HEAP_MAX_STOPS];
};

_Static_assert(sizeof(struct heap_header) <= HEAP_UNIT, "chunks start after one unit");

/* Version 2. A process inherits nothing: a block has an entry in each process that touched it. */
struct heap_entry {
	uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds. */
	uint32_t pid;
	uint16_t kind;
	uint16_t word_count; /* Of 64 bits, which follow. */
};

#define HEAP_MOST_ENTRY_WORDS 64

enum heap_entry_kind {
	HEAP_ENTRY_STACK, /* Return addresses, innermost first. Stacks are numbered from 0. */
	HEAP_ENTRY_BLOCK, /* Address, size, stack, and the time and pid of the allocation. */
	HEAP_ENTRY_FREE,  /* Address. */
	HEAP_ENTRY_EXIT,
};

#define HEAP_BLOCK_WORDS 5

/* Version 1. */
struct heap_chunk_header {
	uint32_t magic;
	uint32_t pid;
	uint64_t size; /* With this header. */
};

/*
 * A record is 64-bit words. The first is its CLOCK_MONOTONIC time in nanoseconds, shifted left to
 * make room for its kind, and is stored last: a record is whole or absent. Of records with the same
 * time in different chunks, the lower kind is first.
 */
#define HEAP_KIND_BITS 2

enum heap_record_kind {
	HEAP_BEGIN,    /* The pid whose blocks the process inherits, or 0. */
	HEAP_FREE,     /* Address. */
	HEAP_ALLOCATE, /* Address, size, return address. */
	HEAP_EXIT,     /* 0. */
};

static inline unsigned heap_record_words(enum heap_record_kind kind)
{
	return kind == HEAP_ALLOCATE ? 4 : 2;
}
