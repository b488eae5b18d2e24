/* What stat and record share in choosing what to watch. */
#pragma once

#include "count/filter.h"
#include "count/target.h"

/* Under perf's name, tasks win over CPUs. Otherwise the two are refused later. */
void settle_target(struct target_options *target);

/* How many of the lists were typed before an option's value. All point into `argv`. */
size_t count_lists_before(const struct string_vector *event_lists, const char *value, char **argv);
MUST_CHECK struct pmukit_error *place_filters(const struct string_vector *event_lists,
                                              const struct string_vector *conditions, char **argv,
                                              struct trace_filters *filters);
