/* Options that apply to the -e before them. */
#pragma once

#include "count/filter.h"

/* How many of the lists were typed before an option's value. All point into `argv`. */
size_t count_lists_before(const struct string_vector *event_lists, const char *value, char **argv);
MUST_CHECK struct pmukit_error *place_filters(const struct string_vector *event_lists,
                                              const struct string_vector *conditions, char **argv,
                                              struct trace_filters *filters);
