/* What a formula may ask about the machine. A value is NaN where the machine does not say. */
#pragma once

#include "metric/formula.h"
#include "metric/metric.h"

/* `core` is the kind of core that the formula is about, or NULL for the first. */
MUST_CHECK struct pmukit_error *literal_value(struct platform *platform,
                                              const struct metric_options *options,
                                              const struct event_source *core,
                                              enum formula_literal literal, double *value);
/* 1 if the CPU's id is in the set of a mapfile pattern, else 0. */
MUST_CHECK struct pmukit_error *cpu_id_value(struct platform *platform,
                                             const struct event_source *core, const char *pattern,
                                             double *value);
/* How many values '?' takes: POWER's chips, or its cores on a chip. 0 if that is not known. */
MUST_CHECK struct pmukit_error *parameter_count(struct platform *platform, const char *aggregation,
                                                int *count);
