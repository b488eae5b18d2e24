/* The records of a heap log, merged into time order. */
#pragma once

#include "heap/format.h"

#include "base/notice.h"
#include <stdio.h>

struct heap_record {
	enum heap_record_kind kind;
	uint32_t pid;
	uint64_t time;
	uint64_t subject; /* The address, or the parent's pid. */
	uint64_t size, allocation_time;
	uint32_t allocating_pid, stack;
};

/* Set `fd` to -1 and zero the rest. */
struct heap_reader {
	int fd;
	const char *path;
	struct heap_header header; /* As in the file. */
	struct intern_table stacks;

	FILE *entries; /* Version 2. */
	struct heap_record next;
	bool has_next;
	VECTOR(uint32_t) stack_ids;

	/* Version 1. */
	VECTOR(struct heap_chunk) chunks; /* In the order of their first records. */
	size_t started;                   /* How many of them have been loaded. */
	VECTOR(struct heap_chunk *) open; /* A binary heap, by next record. */

	bool is_damaged;
	struct notices notices;
};

/* A log that is missing or cannot be used gives a warning and no records. */
MUST_CHECK struct pmukit_error *heap_reader_open(struct heap_reader *reader,
                                                 const char *recording_path, uint64_t id);
void heap_reader_free(struct heap_reader *reader);

/* `*found` is false if the next record is later than `until`, or there is none. */
MUST_CHECK struct pmukit_error *heap_reader_next(struct heap_reader *reader, uint64_t until,
                                                 struct heap_record *record, bool *found);

/* For the files that read each version. */
MUST_CHECK struct pmukit_error *heap_reader_note_damage(struct heap_reader *reader,
                                                        const char *fault, uint64_t offset);
MUST_CHECK struct pmukit_error *heap_chunks_list(struct heap_reader *reader, uint64_t end);
MUST_CHECK struct pmukit_error *heap_chunks_next(struct heap_reader *reader, uint64_t until,
                                                 struct heap_record *record, bool *found);
void heap_chunks_free(struct heap_reader *reader);
