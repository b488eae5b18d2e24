/* Opening a file that a recording, or a binary in it, names. Whoever wrote those chose the path. */
#pragma once

#include "base/error.h"
#include <sys/stat.h>

/* Refuses what is not stored data: a FIFO, a device, or one of the kernel's files, as in /proc. */
MUST_CHECK struct pmukit_error *named_file_open(const char *path, int *fd, struct stat *status);
/* Refuses a file with so many holes that a few bytes on the disk would fill the memory. */
MUST_CHECK struct pmukit_error *named_file_check_holes(int fd, const struct stat *status,
                                                       const char *path);
/*
 * For files that anyone could have put there: whether it is ours, root's, the recording owner's, or
 * that of the user who ran sudo.
 */
bool named_file_has_trusted_owner(const struct stat *status, const char *recording_path);
