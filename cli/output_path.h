/* The path of -o: one for each process of a parallel job, and what may stand there already. */
#pragma once

#include "base/text.h"

/*
 * Replaces `path` with the pattern, in which %r is the rank, %h the host's name, %p pmukit's
 * process id and %% a percent sign. Any other % stays as it is. It warns if several ranks would
 * write one file, and fails if it is asked for a rank that there is not.
 */
MUST_CHECK struct pmukit_error *output_path_expand(const char *pattern, struct text *path);

struct output_status {
	bool is_stream; /* A FIFO or a device. */
	bool has_contents;
	int standard_fd; /* 1 or 2 if it is the file or pipe behind that descriptor; else 0. */
};

/* Refuses a disk, and a link by which one user could have us write what is not that user's. */
MUST_CHECK struct pmukit_error *output_path_inspect(const char *path, struct output_status *status);
