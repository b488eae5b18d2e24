/* A file of `stat record`, as the run that `stat report` would print. */
#pragma once

#include "saved/saved.h"

bool is_recording(const struct text *bytes);
MUST_CHECK struct pmukit_error *saved_read_recording(const struct text *bytes, const char *path,
                                                     struct saved_file *file);
