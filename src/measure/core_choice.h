/* Counting on one kind of core, as perf's --cputype does. */
#pragma once

#include "event/event.h"

/* `*others` gets bit n for each of the platform's sources n that is another kind of core. */
MUST_CHECK struct pmukit_error *core_kind_choose(struct platform *platform, const char *name,
                                                 uint64_t *others);
/* Drops the events of those kinds, unless they name their PMU. */
MUST_CHECK struct pmukit_error *core_kind_restrict(struct event_list *list,
                                                   struct platform *platform, uint64_t others);
