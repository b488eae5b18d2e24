/* Sampling in cgroups, and telling them apart. */
#pragma once

#include "count/target.h"
#include "record/existing.h"

/* `lists` are as -G takes them. Call it before the recorder adds events of its own. */
MUST_CHECK struct pmukit_error *record_assign_cgroups(const struct string_vector *lists,
                                                      const struct event_list *events,
                                                      struct target *target);
/* Adds a CGROUP record for each one that exists, since the kernel reports only new ones. */
MUST_CHECK struct pmukit_error *synthesize_cgroups(struct synthesis *synthesis,
                                                   struct notices *notices);
