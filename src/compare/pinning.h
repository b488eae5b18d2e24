/* Keeps the commands on the same CPUs, so that they meet the same caches and neighbours. */
#pragma once

#include "base/error.h"

/* Moves this process, and so its later children, to a list of CPUs; if that is "", to the idlest.
 */
MUST_CHECK struct pmukit_error *pin_to_cpus(const char *list);
