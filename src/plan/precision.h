/* Keeps sampled events from taking turns, which the kernel makes them do without a word. */
#pragma once

#include "event/event.h"

/*
 * Many cores sample at level 3 on one counter only, and the kernel opens any number of such events.
 * This sets attr.precise_ip of each :P event: to 2 if it should go no higher, and else to 0.
 * Earlier events have the first claim on level 3.
 */
MUST_CHECK struct pmukit_error *limit_precision(struct platform *platform, struct event_list *list);
/* Whether each core PMU can hold all of its events at once, with those marked :P at level 2. */
MUST_CHECK struct pmukit_error *cores_have_room(struct platform *platform, struct event_list *list,
                                                bool *has_room);
