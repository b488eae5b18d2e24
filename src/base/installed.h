/* The files that are installed with the program. */
#pragma once

#include "base/text.h"

/*
 * Sets `path` to the first of these that exists: `name` beside the executable, as in a build
 * folder; in the executable's own tree, wherever that was moved. Failing both, it is the path in
 * `folder`, which is PMUKIT_CATALOG_DIR or PMUKIT_LIBEXEC_DIR, whether it exists or not.
 */
MUST_CHECK struct pmukit_error *installed_path(const char *folder, const char *name,
                                               struct text *path);
/* The real path of what a shell would run, for the caller to free. NULL if there is none. */
char *find_program(const char *command);
