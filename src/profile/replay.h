/* A recording's samples one by one, in time order, on the calling thread. */
#pragma once

#include "profile/analysis.h"

/*
 * Both arguments last only for the call, but what the view points to lasts as long as the analysis.
 * A sample with reads is given once for each event that it stands for.
 */
typedef struct pmukit_error *sample_visitor(void *context, const struct sample *sample,
                                            const struct task_view *task);

/* Stops at the first error. A file with no FINISHED_ROUND records is held in memory to be sorted.
 */
MUST_CHECK struct pmukit_error *analysis_replay(struct analysis *analysis, sample_visitor *visit,
                                                void *context);
