/* The readings in a file of `stat record`, as perf script prints them. */
#pragma once

#include "output/output.h"
#include "perfdata/counts.h"
#include "profile/analysis.h"

MUST_CHECK struct pmukit_error *script_print_counts(struct analysis *analysis,
                                                    const struct output *output);
