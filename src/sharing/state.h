/* The inside of sharing.h. */
#pragma once

#include "sharing/sharing.h"

#define RECENT_USES 8
#define NO_USE UINT32_MAX
/* Fewer than this are stray samples. */
#define FEWEST_HITM_RETURNS 4
#define FEWEST_TIMER_RETURNS 8

struct line_key {
	uint64_t address;
	int32_t space; /* A process, or a space that all of them share. */
	uint32_t method;
};

/* What is needed of one access. */
struct line_sample {
	struct line_key line;
	uint64_t address, time, sequence;
	struct data_place place;
	struct sharing_thread thread;
	int32_t cpu;
	uint32_t frame, window;
	uint32_t earlier; /* Those that a bucket holds are a list. */
	uint16_t size;
	bool reads, writes, is_hitm, is_on_chip, is_other_socket;
	bool is_parallel; /* Another thread was running on another CPU. */
};

struct use_key {
	struct line_key line;
	int32_t tid;
	uint32_t frame, object, offset;
};

/* One thread's accesses to one place in a line, from one instruction. */
struct line_use {
	struct use_key key;
	uint32_t line, next; /* The line's uses are a list. */
	struct sharing_thread thread;
	uint16_t offset, size;
	enum sharing_verdict verdict;
	uint64_t address, first_sequence;
	uint64_t time, sequence; /* `time`, `sequence` and `place` are the latest. */
	struct data_place place;
	struct sharing_counts counts;
	/* How often another thread was at work in the line, and how often in these very bytes. */
	uint64_t concurrent, overlaps;
	/*
	 * How often another had been there since its thread's last sample. Of those, how often that
	 * sample was in these bytes too, and how often the other's was. Only their ratios count.
	 */
	uint64_t returns, stays, rivalled;
};

/* What each sample is compared with, copied so that it lies together in memory. */
struct recent_use {
	uint64_t time, sequence, generation;
	uint32_t use;
	int32_t tid, cpu;
	uint16_t offset, end;
};

struct line_history {
	enum access_method method;
	uint32_t first_use;
	uint32_t recent_count;
	/* How often a thread came back to the line and found that another had been there. */
	uint64_t returns;
	uint64_t time, usual_gap; /* Of its latest sample, and between its samples. */
	struct recent_use recent[RECENT_USES];
};

static inline unsigned use_end(const struct line_use *use)
{
	return use->offset + MAX(use->size, 1U);
}

static inline bool uses_overlap(const struct line_use *a, const struct line_use *b)
{
	return a->offset < use_end(b) && b->offset < use_end(a);
}

/* Neighbouring allocations have different generations too, and those do share the line. */
static inline bool is_reused_memory(const struct line_use *a, const struct line_use *b)
{
	return a->place.generation != b->place.generation &&
	       (a->place.start == b->place.start || uses_overlap(a, b));
}

struct use_vector VECTOR_OF(struct line_use);

MUST_CHECK access_visitor sharing_count;
void sharing_count_source(struct sharing *sharing, const struct memory_access *access);
MUST_CHECK struct pmukit_error *sharing_count_waiting(struct sharing *sharing);
/* Sets the verdict of each of one line's uses. */
MUST_CHECK struct pmukit_error *sharing_judge(struct use_vector *uses, unsigned line_size);
MUST_CHECK struct pmukit_error *sharing_advise(struct sharing *sharing,
                                               struct contended_line *line);
/* For a result with no lines: sets `note` and `is_conclusive`. */
MUST_CHECK struct pmukit_error *sharing_explain_none(struct sharing *sharing,
                                                     const struct recording_header *header);
