/* What is said beside the profile: run-queue delays, and how much is estimated. */
#pragma once

#include "wall/thread_time.h"
#include "wall/wall.h"

/* For a thread that has ended. */
MUST_CHECK struct pmukit_error *wall_summary_add(struct wall_summary *summary,
                                                 struct thread_time *thread);
/* Without `has_spans`, the recording had only totals. */
MUST_CHECK struct pmukit_error *wall_summary_finish(struct wall_summary *summary,
                                                    const struct timekeeper *keeper, bool has_spans,
                                                    struct notices *notices);
