/* An event takes one descriptor for each CPU or thread, which soon passes the usual soft limit. */
#pragma once

#include "base/error.h"
#include <sys/resource.h>

/* Raises the process's soft limit to its hard one. Give `before` back to programs that you run. */
MUST_CHECK struct pmukit_error *file_limit_raise(struct rlimit *before);
