#pragma once

#include "browser/branches.h"
#include "browser/pane.h"

/* A flame graph, growing downwards, of what a root calls. Shares are of `base`. */
MUST_CHECK struct pmukit_error *browse_flame(struct browser *browser, struct branches *branches,
                                             struct branch root, const char *name, uint64_t base);
