/* Any record in full, as perf's -D lays it out. */
#pragma once

#include "base/text.h"
#include "profile/analysis.h"

/* Its bytes, and then its fields. */
MUST_CHECK struct pmukit_error *dump_record(struct text *out, const struct analysis *analysis,
                                            const struct window *window, const uint8_t *record);
/* The lines that end a sample's dump. */
void dump_sample_origin(struct text *out, const struct sample *sample,
                        const struct task_view *task);
