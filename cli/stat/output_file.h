/* The file of -o. What it held stays until there are new results, and room for their start. */
#pragma once

#include "base/error.h"
#include <stdio.h>

/* A FIFO waits here for its reader. */
MUST_CHECK struct pmukit_error *output_file_open(const char *path, bool append, FILE **stream);
/* A stream of its own is buffered, so the workload's output cannot split a row. */
MUST_CHECK struct pmukit_error *output_file_share(int fd, FILE **stream);
