/* Tries a group on the calling thread, to learn what the live kernel makes of it. */
#pragma once

#include "count/counters.h"

enum group_probe {
	GROUP_PROBE_PASSED, /* Its members that open at all open together, and run. */
	GROUP_PROBE_NOTHING_OPENED,
	GROUP_PROBE_REFUSED, /* A member opens alone, but not in the group. */
	/* A driver checks a group against an empty PMU, so one can open and never find room. */
	GROUP_PROBE_NEVER_RAN,
};

/* `group` is one group, leader first. */
MUST_CHECK struct pmukit_error *group_probe_run(const struct event_list *group,
                                                struct platform *platform,
                                                enum group_probe *outcome);
