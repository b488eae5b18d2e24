/* The inside of sharing.h. */
#pragma once

#include "memory/sharing.h"

#define RECENT_USES 8
#define NO_USE UINT32_MAX

/* One thread's accesses to one place in a line, from one instruction. */
struct line_use {
	uint32_t line, next; /* The line's uses are a list. */
	uint32_t frame;
	struct sharing_thread thread;
	uint16_t offset, size;
	enum sharing_verdict verdict;
	int32_t cpu;
	uint64_t address, first_turn;
	uint64_t time, turn; /* `cpu`, `time`, `turn` and `place` are the latest. */
	struct data_place place;
	struct sharing_counts counts;
	/* How often another thread was at work in the line, and how often in these very bytes. */
	uint64_t meetings, overlaps;
};

struct line_history {
	enum access_method method;
	uint32_t first_use;
	uint32_t recent[RECENT_USES], recent_count;
	/* How often a thread came back to the line and found that another had been there. */
	uint64_t returns;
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

/* Sets the verdict of each of one line's uses. */
MUST_CHECK struct pmukit_error *sharing_judge(struct use_vector *uses, unsigned line_size);
MUST_CHECK struct pmukit_error *sharing_advise(struct sharing *sharing,
                                               struct contended_line *line);
