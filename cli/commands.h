/*
 * pmukit is two executables, and users see one. The first links only what libpmukit needs, so that
 * `stat` starts quickly, and hands any other command to the second, which has them all.
 */
#pragma once

#include "command.h"

/* This executable's commands. */
extern const struct command *const commands[];
extern const size_t command_count;

/* Called with words that are not one of them. In the first executable it returns only on failure.
 */
MUST_CHECK struct pmukit_error *hand_over(char **argv);

struct stat_settings;

/* The same for what `stat` cannot do in the first executable. `argv` is as the command got it. */
MUST_CHECK struct pmukit_error *hand_over_stat(struct stat_settings *settings, char **argv,
                                               int *status);
