/* Control groups, as perf_event_open() takes them. */
#pragma once

#include "base/error.h"

/* `name` is a path below the root of the hierarchy that holds the perf_event controller. */
MUST_CHECK struct pmukit_error *cgroup_open(const char *name, int *fd);
