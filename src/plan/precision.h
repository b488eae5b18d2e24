/* How precise the events marked :P can be, without having to take turns on one counter. */
#pragma once

#include "event/event.h"

/*
 * Many cores sample at level 3 on one counter only, and the kernel opens any number of such events.
 * This sets attr.precise_ip of each :P event: to 2 if it should go no higher, and else to 0.
 * Earlier events have the first claim on level 3.
 */
MUST_CHECK struct pmukit_error *limit_precision(struct platform *platform, struct event_list *list);
