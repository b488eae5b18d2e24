/* A recording's samples as memory accesses, in time order, however they were recorded. */
#pragma once

#include "model/data_source.h"
#include "object/objects.h"
#include "profile/frames.h"

enum access_method {
	METHOD_HARDWARE,    /* The PMU gave the address, and perhaps a level and a latency. */
	METHOD_TIMER,       /* Recovered from timer samples: an estimate of time, with no level. */
	METHOD_FIRST_TOUCH, /* Page faults. */
};

struct memory_access {
	const struct sample *sample;
	const struct task_view *task;
	enum access_method method;
	uint32_t frame; /* Of the instruction that made it, in the stream's frame table. */
	/* For any method. An access with no address is RECOVERED_UNKNOWN or RECOVERED_NO_ACCESS. */
	struct recovered_access operand;
	const struct data_source *source; /* Never NULL. The same value is the same pointer. */
	struct data_place place;
	const struct mapping *shared_file; /* If the address is in one; otherwise NULL. */
};

/* Whether there is at least an address in the object. */
static inline bool access_has_address(const struct memory_access *access)
{
	return access->operand.outcome == RECOVERED_EXACT ||
	       access->operand.outcome == RECOVERED_BASE;
}

typedef struct pmukit_error *access_visitor(void *context, const struct memory_access *access);

/* Zero it. What accesses point to, apart from `sample` and `task`, lives until it is freed. */
struct access_stream {
	struct frame_table frames;
	struct object_store *objects;

	uint64_t samples;
	struct access_state *state;
};

/*
 * Skips the events that say nothing of memory. Fails, and says how to record, if that is all of
 * them, or if no sample of a hardware event has an address or a source and there are no others.
 */
MUST_CHECK struct pmukit_error *access_stream_run(struct access_stream *stream,
                                                  struct analysis *analysis, access_visitor *visit,
                                                  void *context);
void access_stream_free(struct access_stream *stream);
