/* A tracepoint's fields, printed by the format that the recorded kernel gave for it. */
#pragma once

#include "base/text.h"
#include "output/json.h"
#include "profile/analysis.h"

struct trace_format;
struct tracepoints;

MUST_CHECK struct pmukit_error *tracepoints_create(struct analysis *analysis,
                                                   struct tracepoints **tracepoints);
void tracepoints_free(struct tracepoints *tracepoints);

/* An object with each field's value, or null if the sample has no format that fits. */
MUST_CHECK struct pmukit_error *tracepoints_put(struct json_writer *json, const char *key,
                                                struct tracepoints *tracepoints,
                                                const struct sample *sample);
/* The text may hold control characters. */
MUST_CHECK struct pmukit_error *tracepoints_print(struct text *out, struct tracepoints *tracepoints,
                                                  const struct sample *sample,
                                                  const struct task_view *task);
/* `*format` is NULL if the recording has none. */
MUST_CHECK struct pmukit_error *tracepoints_format(struct tracepoints *tracepoints,
                                                   const struct recorded_event *event,
                                                   const struct trace_format **format);
/* One field's value. A number is as the sample's printed `line` has it after "name=", if it does.
 */
MUST_CHECK struct pmukit_error *tracepoints_print_field(struct text *out,
                                                        struct tracepoints *tracepoints,
                                                        const struct sample *sample,
                                                        const char *name, const char *line);
/* The value of the field with that name. */
MUST_CHECK struct pmukit_error *tracepoints_number(struct tracepoints *tracepoints,
                                                   const struct sample *sample, const char *name,
                                                   uint64_t *number);
