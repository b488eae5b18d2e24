/* Which allocation held an address at a time. One thread at a time. */
#pragma once

#include "base/notice.h"
#include "perfdata/recording.h"

struct heap_log;

struct heap_allocation {
	uint64_t start, size;
	uint64_t generation; /* From 1; no two allocations of a log have the same. */
	uint64_t time;
	uint64_t stack; /* For heap_log_stack(). Its addresses are those of `pid` at `time`. */
	uint32_t pid;   /* An ancestor's, if the block was inherited through fork. */
};

/* Always gives a log. With none, or one that cannot be used, it finds nothing. */
MUST_CHECK struct pmukit_error *heap_log_open(const struct recording_header *recording,
                                              struct heap_log **log);
void heap_log_free(struct heap_log *log);
DEFINE_AUTO_POINTER(heap_log_free, struct heap_log)

/*
 * An unfinished recording lacks the command line that gives its log's id, but the program mapped
 * the log. So offer the path of each mapped file before the samples that follow it.
 */
MUST_CHECK struct pmukit_error *heap_log_offer_mapped(struct heap_log *log, const char *path);
/* Whether there is nothing to find, as in a recording made without --heap. */
bool heap_log_is_empty(const struct heap_log *log);

/* Call it in time order. `*found` is NULL if no block is there, and lasts until the next call. */
MUST_CHECK struct pmukit_error *heap_log_find(struct heap_log *log, uint32_t pid, uint64_t time,
                                              uint64_t address,
                                              const struct heap_allocation **found);

/* The return addresses of the allocation, innermost first. There is at least one. */
const uint64_t *heap_log_stack(const struct heap_log *log, uint64_t stack, size_t *count);

/* Lines for the user: a missing, cut or damaged log. Complete after the last look-up. */
const struct notices *heap_log_notices(const struct heap_log *log);
