/* Runs kept in files. */
#pragma once

#include "compare/settings.h"
#include "compare/sides.h"

MUST_CHECK struct pmukit_error *store_save(const struct sides *sides, const char *path);
/* Appends the sides of a file from store_save(), or the one side of saved output of stat. */
MUST_CHECK struct pmukit_error *store_load(struct sides *sides, const char *path,
                                           const struct compare_settings *settings);
MUST_CHECK struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes,
                                                const char *path,
                                                const struct compare_settings *settings);
