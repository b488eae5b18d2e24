/* Whole files and folders. Errors name the path and keep the errno. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"
#include <stdio.h>

DEFINE_AUTO_POINTER(fclose, FILE)

/* Opens a regular file to read. It refuses a FIFO or a device without waiting on it. */
MUST_CHECK struct pmukit_error *file_open_regular(const char *path, int *fd);
/* Replaces `contents` with a regular file's bytes. More than `limit` of them is PMUKIT_LIMIT. */
MUST_CHECK struct pmukit_error *file_read(const char *path, size_t limit, struct text *contents);
/* Writes everything, through short writes and signals. `name` is for the message. */
MUST_CHECK struct pmukit_error *file_write_all(int fd, const void *bytes, size_t size,
                                               const char *name);
/* Readers see the old file or the whole new one, also after a crash. */
MUST_CHECK struct pmukit_error *file_replace(const char *path, const void *bytes, size_t size);
/* Adds the names that do not start with a dot, with numbers in order: cpu2 before cpu10. */
MUST_CHECK struct pmukit_error *folder_list(const char *path, struct arena *arena,
                                            struct string_vector *names);

/* That order, for bsearch() among the names. */
int compare_file_names(const void *a, const void *b);
/* Whether the error says only that a path does not exist. */
bool error_is_missing_file(const struct pmukit_error *error);
