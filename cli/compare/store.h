/* Runs kept in files. */
#pragma once

#include "compare/sides.h"
#include "saved/saved.h"

MUST_CHECK struct pmukit_error *store_save(const struct sides *sides, const char *path);
/* Appends the sides of a file from store_save(), or the one side of saved output of stat. */
MUST_CHECK struct pmukit_error *store_load(struct sides *sides, const char *path,
                                           enum saved_decimal decimal);
MUST_CHECK struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes,
                                                const char *path, enum saved_decimal decimal);
