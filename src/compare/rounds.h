/* Runs the commands in rounds, each once a round, until there is a reason to stop. */
#pragma once

#include "base/notice.h"
#include "compare/options.h"
#include "compare/sides.h"

enum stop_reason {
	STOP_NOTHING_TO_RUN,
	STOP_CLEAR,
	STOP_BUDGET,
	STOP_MAX_RUNS,
	STOP_INTERRUPTED,
};

struct rounds_outcome {
	enum stop_reason stop;
	double round_seconds; /* 0 if nothing was run. */
};

/* Then it samples the commands, if their causes are wanted. */
MUST_CHECK struct pmukit_error *rounds_run(struct sides *sides,
                                           const struct compare_options *options,
                                           struct rounds_outcome *outcome, struct notices *notices);
