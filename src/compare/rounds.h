/* Runs the commands in rounds, each once a round, until there is a reason to stop. */
#pragma once

#include "compare/options.h"
#include "compare/sides.h"

enum stop_reason {
	STOP_NOTHING_TO_RUN,
	STOP_CLEAR,
	STOP_BUDGET,
	STOP_MAX_RUNS,
	STOP_INTERRUPTED,
};

MUST_CHECK struct pmukit_error *
rounds_run(struct sides *sides, const struct compare_options *options, enum stop_reason *reason);
