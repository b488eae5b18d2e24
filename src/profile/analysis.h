/* A recording with what is needed to understand it: its tasks, its symbols and its events' names.
 */
#pragma once

#include "base/intern.h"
#include "model/platform.h"
#include "profile/deferred.h"
#include "profile/tasks.h"
#include "symbol/debug_info.h"

/* Zero it, and free it even if opening fails. Its samples can be gone through once. */
struct analysis {
	struct recording *recording;
	const struct recording_header *header;
	struct symbol_store *symbols;
	struct debug_info *debug;
	struct tasks *tasks;
	struct deferred_chains *deferred;
	/* By event index: the recorded name, or for a raw code its name on the recording's CPU. */
	const char **event_names;
	const char **recorded_names; /* What each of those was made from. */

	uint64_t bytes_read; /* Of the file, as far as its records have been handed out. */
	/* If set, it is called now and then. `total` is 0 if the size is not known. */
	void (*progress)(void *context, uint64_t bytes_read, uint64_t total);
	void *progress_context;

	struct arena arena;
};

MUST_CHECK struct pmukit_error *analysis_open(struct analysis *analysis, const char *path,
                                              const struct symbol_options *options);
void analysis_free(struct analysis *analysis);

/* Refuses `bytes` for `what` if, beyond `allowance`, they are out of all proportion to the input.
 */
MUST_CHECK struct pmukit_error *analysis_check_memory(const struct analysis *analysis,
                                                      uint64_t bytes, unsigned allowance,
                                                      const char *what);
/* Frees what only samples from well before that time would need. */
MUST_CHECK struct pmukit_error *analysis_retire(struct analysis *analysis, uint64_t time);
/* After the last sample: adds to the recording's notices. */
MUST_CHECK struct pmukit_error *analysis_finish(struct analysis *analysis);

/* Fills `event_names`, or renews those that the recording has since changed. */
MUST_CHECK struct pmukit_error *analysis_name_events(struct analysis *analysis);
/* Whether they count the same, as cycles:u and cycles:upp do. */
bool event_names_match(const char *a, const char *b);
/* Names that match get the same id. */
MUST_CHECK struct pmukit_error *event_name_intern(struct intern_table *keys, const char *name,
                                                  uint32_t *id);
