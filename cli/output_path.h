/* The path of -o: one for each process of a parallel job. */
#pragma once

#include "base/text.h"
#include "output/output.h"

/*
 * Replaces `path` with the pattern, in which %r is the rank, %h the host's name, %p pmukit's
 * process id and %% a percent sign. Any other % stays as it is. It warns if several ranks would
 * write one file, and fails if it is asked for a rank that there is not.
 */
MUST_CHECK struct pmukit_error *output_path_expand(const char *pattern, struct text *path);

/* "perf.data", or under perf's name "-" if standard output is a pipe. */
const char *default_recording_output(void);
