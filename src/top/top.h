/* A profile of what runs now, in which old samples fade. */
#pragma once

#include "profile/profile.h"
#include "record/live.h"
#include "report/report.h"
#include "run/workload.h"
#include "top/vitals.h"

/* Start from TOP_INIT and set the first members. It must not move. */
struct top {
	struct record_settings sampling;
	char **command;  /* May be NULL. */
	bool is_browsed; /* The command then has no terminal, and the recent past is kept. */
	bool forgets;    /* Each refresh shows only what came since the last. */
	uint64_t delay;  /* Between refreshes. */

	struct supervisor supervisor;
	struct workload workload;
	struct platform *platform;
	struct target target;
	struct text own_pids;
	struct live_recording live;
	struct vitals vitals;
	struct notices notices;
	struct analysis analysis;
	struct profile *profile;
	struct report report;
	struct text headline, metrics; /* The second is empty with no PMU. */
	uint64_t started, refreshed, samples_before;
	bool has_ended; /* What was watched is gone, and the last refresh has all of its samples. */
};

#define TOP_INIT \
	{ \
		.supervisor = SUPERVISOR_INIT, .workload = WORKLOAD_INIT \
	}

/* Has the samples carry what those sort keys need. NULL needs nothing. */
MUST_CHECK struct pmukit_error *top_choose_sample_bits(struct top *top, const char *keys);
/* Starts sampling. With no target it takes all CPUs or, if that is denied, the user's processes. */
MUST_CHECK struct pmukit_error *top_open(struct top *top, const struct symbol_options *symbols);
/* Once the report has its settings. It lets the command run. */
MUST_CHECK struct pmukit_error *top_start(struct top *top, struct filter *filter);
/* Counts what has arrived, after waiting up to that long for something. */
MUST_CHECK struct pmukit_error *top_step(struct top *top, int timeout_ms);
bool top_is_due(const struct top *top);
/* Replaces the report's stacks and rows, and the headline. */
MUST_CHECK struct pmukit_error *top_refresh(struct top *top);
/* Prints the heaviest rows at each refresh, until it ends, is interrupted or has made that many (0
 * is no limit). */
MUST_CHECK struct pmukit_error *top_print(struct top *top, const struct output *output, size_t rows,
                                          unsigned refreshes);
/* Writes the recent past to a new file in the current folder, and adds a message that names it. */
MUST_CHECK struct pmukit_error *top_save(struct top *top, struct text *message);
/* Ends a command that still runs, and gathers the last notices. */
MUST_CHECK struct pmukit_error *top_finish(struct top *top);
void top_free(struct top *top);
