/* What to count, in which groups and runs, and which rows to make of it. */
#pragma once

#include "count/schedule.h"
#include "metric/metric.h"
#include "stat/settings.h"

/* An instance's count goes to a row. Shown ones with one name and selector are added up. */
struct row_source {
	const struct event_instance *instance;
	bool is_operand; /* The row only feeds metrics. */
};

/* Zero-initialise it. */
struct selection {
	struct event_list events;
	struct metric_list metrics;
	struct schedule schedule;
	VECTOR(struct row_source) tallies;  /* In the order of the rows. */
	VECTOR(const size_t *) operands_of; /* By metric: the instance of each of its events. */
	struct arena arena;
};

/* From -e or the default events, -d, -M and --topdown. Gives the target its cgroups. */
MUST_CHECK struct pmukit_error *selection_make(struct selection *selection,
                                               const struct stat_settings *settings,
                                               struct platform *platform, struct target *target);
void selection_free(struct selection *selection);
