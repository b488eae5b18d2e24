/* A recording's records one by one, in time order, on the calling thread. */
#pragma once

#include "profile/analysis.h"

/*
 * Both arguments last only for the call. What the view points to lasts as long as the analysis,
 * unless tasks are retired. A sample with reads is given once for each event that it stands for.
 */
typedef struct pmukit_error *sample_visitor(void *context, const struct sample *sample,
                                            const struct task_view *task);

/* Any record but a sample. */
struct replayed_record {
	struct perf_event_header header;
	const uint8_t *bytes;
	struct sample_id origin;
	struct task_record change; /* Already applied to the tasks. TASK_OTHER if it is none. */
};

/* The view is of the thread in `origin`, or failing that of the one that changed. */
typedef struct pmukit_error *record_visitor(void *context, const struct replayed_record *record,
                                            const struct task_view *task);

/* Any of the functions may be NULL. */
struct replay_visitor {
	sample_visitor *sample;
	record_visitor *record;
	/* Before either of those, for a record of any type. */
	struct pmukit_error *(*bytes)(void *context, const struct window *window,
	                              const uint8_t *record);
	/* Before it waits for a pipe: the time to flush the output. */
	struct pmukit_error *(*idle)(void *context);
	void *context;
	/*
	 * Keeps memory flat. Address spaces and mappings then last only for a call, so caches must
	 * go by address_space_id(), and tasks cannot be viewed in the past. Binaries and names
	 * stay.
	 */
	bool retires_tasks;
};

/* Stops at the first error. A file with no FINISHED_ROUND records is held in memory to be sorted.
 */
MUST_CHECK struct pmukit_error *analysis_replay_all(struct analysis *analysis,
                                                    const struct replay_visitor *visitor);

static inline MUST_CHECK struct pmukit_error *analysis_replay(struct analysis *analysis,
                                                              sample_visitor *visit, void *context)
{
	return analysis_replay_all(analysis,
	                           &(struct replay_visitor){ .sample = visit, .context = context });
}
