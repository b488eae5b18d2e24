/* One run: open the counters, let the workload go, and wait for whatever ends the count. */
#pragma once

#include "run/workload.h"
#include "stat/control.h"
#include "stat/regions.h"

/* What lasts from one run to the next. */
struct stat_context {
	const struct stat_settings *settings;
	struct platform *platform;
	struct target target;
	struct selection selection;
	bool is_forbidden; /* See trial_is_killed_by_seccomp(). */
	bool has_run;
	struct supervisor supervisor;
	struct control control;
	struct printer printer;
	struct region_inbox regions;
};

/* Zero would stand for standard input in each of these parts' descriptors. */
#define STAT_CONTEXT_INIT \
	{ \
		.supervisor = SUPERVISOR_INIT, .control = CONTROL_INIT, \
		.regions = REGION_INBOX_INIT \
	}

struct run_outcome {
	int status;   /* That of the first pass that failed, or 0. */
	bool started; /* False if the workload could not be executed, or a signal came first. */
	bool stopped; /* By the control channel. */
};

/* Runs each pass of the selection. With -I this prints each interval and leaves `results` empty. */
MUST_CHECK struct pmukit_error *stat_run(struct stat_context *context, struct results *results,
                                         struct run_outcome *outcome);
/* Whether the workload may be run again. */
bool stat_may_go_on(const struct stat_context *context, const struct run_outcome *outcome);
