/* A tracepoint's fields, printed by the format that the recorded kernel gave for it. */
#pragma once

#include "base/text.h"
#include "profile/analysis.h"

struct tracepoints;

MUST_CHECK struct pmukit_error *tracepoints_create(struct analysis *analysis,
                                                   struct tracepoints **tracepoints);
void tracepoints_free(struct tracepoints *tracepoints);

MUST_CHECK struct pmukit_error *tracepoints_print(struct text *out, struct tracepoints *tracepoints,
                                                  const struct sample *sample,
                                                  const struct task_view *task);
