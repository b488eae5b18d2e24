/* Both sides' costs as profiles, for a differential flame graph. */
#pragma once

#include "compare/causes.h"

/* Zero-initialise it. It points into the causes, and must not move. */
struct cause_stacks {
	struct named_stacks sides[2];
	struct difference difference; /* Its one event has no symbols. */
};

/* Unless both sides have stacks, each function is a stack of its own. */
MUST_CHECK struct pmukit_error *cause_stacks_make(struct cause_stacks *stacks,
                                                  const struct causes *causes);
void cause_stacks_free(struct cause_stacks *stacks);
