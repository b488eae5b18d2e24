/* Where a recording goes. A file stays under another name until the recording has begun. */
#pragma once

#include "base/error.h"

struct destination {
	int fd;
	bool is_stream;
	char *path, *draft_path; /* NULL for a stream. */
};

/* "-" is standard output, which is then pointed at standard error for everything else. */
MUST_CHECK struct pmukit_error *destination_open(struct destination *destination, const char *path);
/* Gives the file its name, and keeps an earlier one with ".old" after it. */
MUST_CHECK struct pmukit_error *destination_commit(struct destination *destination);
/* Removes a file that was never committed. */
void destination_free(struct destination *destination);
