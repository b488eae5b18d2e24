/* For a command that only groups others, as `mem` does `mem record` and `mem report`. */
#pragma once

#include "command.h"

/* Each member's name is the group's, a space and a word. `members` ends with NULL. */
MUST_CHECK struct pmukit_error *run_subcommand(const struct command *group,
                                               const struct command *const *members, int argc,
                                               char **argv, int *status);
