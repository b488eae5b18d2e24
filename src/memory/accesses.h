/* A recording's samples as memory accesses, in time order, however they were recorded. */
#pragma once

#include "model/data_source.h"
#include "object/objects.h"
#include "profile/filter.h"
#include "profile/frames.h"

enum access_method {
	ACCESS_HARDWARE,    /* The PMU gave the address, and perhaps a level and a latency. */
	ACCESS_TIMER,       /* Recovered from timer samples: an estimate of time, with no level. */
	ACCESS_FIRST_TOUCH, /* Page faults. */
};

struct memory_access {
	const struct sample *sample;
	const struct task_view *task;
	enum access_method method;
	bool is_filtered_out; /* Then nothing below is set. */
	uint32_t frame;       /* Of the instruction that made it, in the stream's frame table. */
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

/* The address is lost, but the type of its register gives the field. */
static inline bool access_is_type_only(const struct memory_access *access)
{
	return !access_has_address(access) && access->place.field;
}

typedef struct pmukit_error *access_visitor(void *context, const struct memory_access *access);

/* Zero it. What accesses point to, apart from `sample` and `task`, lives until it is freed. */
struct access_stream {
	bool shows_stacks; /* May be set, to name heap objects by their whole stacks. */
	struct frame_table frames;
	struct object_store *objects;

	uint64_t samples, kept; /* Before and after the filter. */
	uint64_t in_objects, in_unnamed_heap;
	struct access_state *state;
};

/*
 * Skips the events that say nothing of memory. Fails, and says how to record, if that is all of
 * them, or if no sample of a hardware event has an address or a source and there are no others.
 */
MUST_CHECK struct pmukit_error *access_stream_run(struct access_stream *stream,
                                                  struct analysis *analysis,
                                                  const struct filter *filter,
                                                  access_visitor *visit, void *context);
/* Of missing names: a heap log that cannot be used, or a binary with no types. */
MUST_CHECK struct pmukit_error *access_stream_name_notices(const struct access_stream *stream,
                                                           struct notices *notices);
/* The same, and of a result that is empty. `kept` is what the caller's own filters left. */
MUST_CHECK struct pmukit_error *access_stream_notices(const struct access_stream *stream,
                                                      uint64_t kept, struct notices *notices);
/* During a visit: see find_companion_accesses(). */
MUST_CHECK struct pmukit_error *access_stream_companions(const struct access_stream *stream,
                                                         const struct memory_access *access,
                                                         struct distance_vector *distances);
void access_stream_free(struct access_stream *stream);
