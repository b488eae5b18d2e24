/* From a tally's counts to named stacks. */
#pragma once

#include "profile/tally.h"

MUST_CHECK struct pmukit_error *
snapshot_take(struct tally *tally, const struct stack_options *options, struct named_stacks *named);
