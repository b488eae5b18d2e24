/* Tries a group on the calling thread, to learn what the live kernel makes of it. */
#pragma once

#include "count/counters.h"

enum rehearsal {
	REHEARSAL_PASSED, /* Its members that open at all open together, and run. */
	REHEARSAL_NOTHING_OPENED,
	REHEARSAL_REFUSED, /* A member opens alone, but not in the group. */
	/* A driver checks a group against an empty PMU, so one can open and never find room. */
	REHEARSAL_NEVER_RAN,
};

/* `group` is one group, leader first. */
MUST_CHECK struct pmukit_error *rehearse_group(const struct event_list *group,
                                               struct platform *platform, enum rehearsal *outcome);
