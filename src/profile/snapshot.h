/* From a tally's counts to named stacks. */
#pragma once

#include "profile/tally.h"

/* After the last, the tally is good only for freeing. */
MUST_CHECK struct pmukit_error *snapshot_take(struct tally *tally,
                                              const struct stack_options *options, bool is_last,
                                              struct named_stacks *named);
