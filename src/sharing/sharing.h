/* Cache lines that threads fight over: found in a recording, and given as values. */
#pragma once

#include "memory/accesses.h"
#include "memory/advice.h"
#include "memory/line_size.h"

enum sharing_verdict {
	SHARING_FALSE,
	SHARING_TRUE,
};

/* What the ranking rests on. The last four say why there can be none. */
enum sharing_basis {
	BASIS_HITM,
	BASIS_TIME,
	BASIS_NO_HITM,
	BASIS_NO_SOURCES,
	BASIS_FIRST_TOUCH,
	BASIS_NO_SAMPLES,
};

/* Which HITMs choose and rank the lines. */
enum hitm_choice {
	HITM_ALL,
	HITM_LOCAL,
	HITM_REMOTE,
};

/* What --stats counts, of the samples that have a data source. */
enum source_total {
	TOTAL_LOCKED,
	TOTAL_LOADS,
	TOTAL_UNCACHED_LOADS,
	TOTAL_IO_LOADS,
	TOTAL_MISSED_LOADS,
	TOTAL_FILL_BUFFER,
	TOTAL_L1,
	TOTAL_L2,
	TOTAL_LAST_LEVEL,
	TOTAL_LOCAL_HITM,
	TOTAL_REMOTE_HITM,
	TOTAL_REMOTE_HIT,
	TOTAL_LOCAL_MEMORY,
	TOTAL_REMOTE_MEMORY,
	TOTAL_LAST_LEVEL_MISSES,
	TOTAL_BLOCKED_BY_DATA,
	TOTAL_BLOCKED_BY_ADDRESS,
	TOTAL_STORES,
	TOTAL_L1_STORES,
	TOTAL_MISSED_STORES,
	TOTAL_NEITHER,
	SOURCE_TOTAL_COUNT,
};

struct sharing_counts {
	uint64_t samples, reads, writes;
	uint64_t hitm_local, hitm_on_chip, hitm_other_socket;
	/* HITM samples, or timer samples taken while another thread used the line. */
	uint64_t weight;
};

struct sharing_thread {
	int32_t pid, tid;
	const char *comm; /* May be NULL. */
	bool writes;      /* In the line or at the offset that lists it. */
};

struct sharing_threads VECTOR_OF(struct sharing_thread); /* Ascending, with no repeats. */

struct sharing_code {
	const char *symbol, *file; /* Either may be NULL. */
	unsigned line;
	enum source_language language;
	uint64_t samples;
};

struct shared_offset {
	unsigned offset;
	unsigned size; /* 0 if neither the instruction nor a field gives it. */
	struct data_place place;
	enum sharing_verdict verdict;
	struct sharing_counts counts;
	struct sharing_threads threads;
	VECTOR(struct sharing_code) code; /* Heaviest first. */
};

struct contended_line {
	uint64_t address;                 /* Virtual, as its heaviest user sees it. */
	const struct data_object *object; /* That of the heaviest offset. */
	enum sharing_verdict verdict;
	bool shows_both;
	uint64_t weight_by_verdict[2];
	struct sharing_counts counts;
	struct sharing_threads threads;
	VECTOR(struct shared_offset) offsets; /* Ascending. */
	enum source_language language;        /* Of the code that uses it. */
	const char *advice;
};

/* Whether the samples could have shown contention. */
struct sharing_coverage {
	bool has_threads, has_processes; /* More than one. */
	uint64_t parallel;               /* Samples taken while a thread ran on another CPU. */
	uint64_t loads, with_snoop, in_shared_memory;
	uint64_t unidentified; /* In memory that other processes may share, unknown to us. */
	struct running_thread {
		uint64_t time;
		int32_t pid, tid, cpu;
	} latest, elsewhere;
};

/* Zero it. `line_size` is a power of two, or 0 for the recorded machine's. */
struct sharing {
	unsigned line_size;
	enum hitm_choice ranked_by;
	bool counts_sources; /* Into `source_totals`. */

	/* Set by sharing_read(). */
	const char *recording_path;
	enum sharing_basis basis;
	VECTOR(struct contended_line) lines; /* Heaviest first. */
	size_t lines_found;                  /* Before the limit. */
	const char *note;                    /* Why there are no lines; NULL if there are some. */
	bool is_conclusive;                  /* There are lines, or they could have been seen. */
	uint64_t samples;
	uint64_t unresolved;   /* Timer samples whose access, if any, has no exact address. */
	uint64_t total_weight; /* All HITM samples, or all timer samples. */

	uint64_t samples_by_method[ACCESS_FIRST_TOUCH + 1];
	uint64_t with_source, with_hitm;
	uint64_t source_totals[SOURCE_TOTAL_COUNT];
	struct access_stream stream;
	struct sharing_coverage coverage;
	struct intern_table use_keys, line_keys, backing_keys;
	struct line_bucket *buckets, *waiting_bucket;
	struct line_sample *waiting; /* Not yet counted, if it has a bucket. */
	VECTOR(struct line_sample) held;
	uint32_t *shortcuts; /* By hash, the use that was last found there. */
	VECTOR(struct line_use) uses;
	VECTOR(struct line_history) histories;
	struct arena arena;
};

/* Describes the heaviest `limit` lines; 0 means all. Call it once. */
MUST_CHECK struct pmukit_error *sharing_read(struct sharing *sharing, struct analysis *analysis,
                                             const struct filter *filter, size_t limit,
                                             struct notices *notices);
void sharing_free(struct sharing *sharing);

static inline const char *sharing_verdict_name(enum sharing_verdict verdict)
{
	return verdict == SHARING_TRUE ? "true-sharing" : "false-sharing";
}
