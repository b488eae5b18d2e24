/* What to count, in which groups and runs, and which rows to make of it. */
#pragma once

#include "count/schedule.h"
#include "metric/metric.h"
#include "stat/settings.h"

/* A booking's count goes to a row. Shown ones with one name and selector are added up. */
struct tally {
	const struct booking *booking;
	bool is_operand; /* The row only feeds metrics. */
};

/* Zero-initialise it. */
struct agenda {
	struct event_list events;
	struct metric_list metrics;
	struct schedule schedule;
	VECTOR(struct tally) tallies;       /* In the order of the rows. */
	VECTOR(const size_t *) operands_of; /* By metric: the booking of each of its events. */
	struct arena arena;
};

/* From -e or the default events, -d, -M and --topdown. Gives the target its cgroups. */
MUST_CHECK struct pmukit_error *agenda_make(struct agenda *agenda,
                                            const struct stat_settings *settings,
                                            struct platform *platform, struct target *target);
void agenda_free(struct agenda *agenda);
