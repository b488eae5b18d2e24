/* Where a recording goes. A file stays under another name until the recording has begun. */
#pragma once

#include "base/error.h"

struct destination {
	int fd;
	bool is_stream;
	char *path, *draft_path; /* NULL for a stream. */
	int oldest_fd;           /* Keeps the blocks of the file that ".old" replaced. */
};

#define DESTINATION_INIT \
	{ \
		.fd = -1, .oldest_fd = -1 \
	}

/*
 * Opens a stream, and waits if a FIFO has no reader. "-" is standard output, which is then pointed
 * at standard error for everything else.
 */
MUST_CHECK struct pmukit_error *destination_open(struct destination *destination, const char *path);
/* Unless it is a stream. Call it once no signal can leave the draft behind. */
MUST_CHECK struct pmukit_error *destination_create_draft(struct destination *destination,
                                                         const char *path);
/* Gives the file its name, and keeps an earlier one with ".old" after it. */
MUST_CHECK struct pmukit_error *destination_commit(struct destination *destination);
MUST_CHECK struct pmukit_error *destination_close(struct destination *destination,
                                                  const char *name);
/* Gives the file, committed or not, another name. */
MUST_CHECK struct pmukit_error *destination_rename(struct destination *destination,
                                                   const char *name);
/* Removes a file that was never committed. The destination can then take another draft. */
void destination_free(struct destination *destination);
