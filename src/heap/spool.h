/* The recorder's side of the spool: it makes the file, and merges what threads put there. */
#pragma once

#include "base/vector.h"
#include "heap/spool_format.h"

struct spool_record {
	enum spool_kind kind;
	uint32_t process;
	uint64_t time; /* CLOCK_MONOTONIC. */
	const uint64_t *values;
};

/* Zero it. */
struct spool {
	struct spool_file *file;
	const char *path;
	size_t size;
	uint32_t chunk_count, chunks_taken;
	/* The records that are being read lie between the first two. */
	struct spool_moment {
		uint64_t ticks, time;
	} from, until, latest;
	double tick_length;
	uint32_t positions[SPOOL_MOST_CHUNKS]; /* How many words of each have been read. */
	VECTOR(struct spool_cursor) unread;    /* The one with the earliest record is last. */
};

/* It keeps the path. Where there is no room for the usual size, it takes less. */
MUST_CHECK struct pmukit_error *spool_create(struct spool *spool, const char *path);
/* Only if it is a spool of this user's whose recorder has died. */
void spool_remove_if_abandoned(const char *path);
/* Tells the processes to log no more, and removes the file. */
void spool_close(struct spool *spool);

/* Starts on the records up to the time of the scan before, which becomes `until`. */
MUST_CHECK struct pmukit_error *spool_scan(struct spool *spool);
/* In time order. False if the next is later than `until`, or there is none. */
bool spool_next(struct spool *spool, uint64_t until, struct spool_record *record);
/* When a thread gave up waiting for a chunk, or 0. */
uint64_t spool_stop_time(const struct spool *spool);
/* Frees the chunks that have been read, if they are sealed or their process has gone. */
void spool_recycle(struct spool *spool, bool (*has_gone)(void *context, uint32_t process),
                   void *context);
