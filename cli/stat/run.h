/* One run: open the counters, let the workload go, and wait for whatever ends the count. */
#pragma once

#include "stat/control.h"
#include "stat/printer.h"
#include "workload.h"

/* What lasts from one run to the next. */
struct stat_context {
	const struct stat_settings *settings;
	struct platform *platform;
	struct target target;
	struct supervisor supervisor;
	struct control control;
	struct printer printer;
};

struct run_outcome {
	int status;   /* The workload's, or 0 without one. */
	bool started; /* False if the workload could not be executed. */
	bool stopped; /* By the control channel. */
};

/* With -I this prints each interval and leaves `results` empty. */
MUST_CHECK struct pmukit_error *stat_run(struct stat_context *context,
                                         const struct event_list *events, struct results *results,
                                         struct run_outcome *outcome);
