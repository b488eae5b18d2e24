/* Runs kept in files. */
#pragma once

#include "compare/options.h"
#include "compare/sides.h"
#include <stdio.h>

/* Those sides that were run. */
void store_save(const struct sides *sides, FILE *out);
/* Appends the sides of a file from store_save(), or the one side of saved output of stat. */
MUST_CHECK struct pmukit_error *store_load(struct sides *sides, const char *path,
                                           const struct compare_options *options);
MUST_CHECK struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes,
                                                const char *path,
                                                const struct compare_options *options);
