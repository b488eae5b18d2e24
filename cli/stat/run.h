#pragma once

#include "settings.h"

MUST_CHECK struct pmukit_error *stat_count(struct stat_settings *settings, int *status);
/* Does what needs the second executable's libraries: files of counts, and uprobes. */
MUST_CHECK struct pmukit_error *stat_run_full(struct stat_settings *settings, char **argv,
                                              int *status);
