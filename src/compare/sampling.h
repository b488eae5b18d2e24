/* Samples measured commands in turns, once they have been judged, to learn where they differ. */
#pragma once

#include "compare/judge.h"
#include "compare/runner.h"

/* What the user's limits leave. Either may be infinite. */
struct sampling_limits {
	double runs; /* Of each command. */
	double seconds;
};

/*
 * Gives costs to the baseline and to the candidates that failed the gate, or for a page to all.
 * The verdict stands whatever happens here, so a failure to sample is only a notice.
 */
MUST_CHECK struct pmukit_error *sides_sample(struct sides *sides, struct runner *runner,
                                             const struct compare_options *options,
                                             struct sampling_limits limits,
                                             struct notices *notices);
