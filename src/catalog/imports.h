/* The user's layers: one file for each imported folder, in $XDG_DATA_HOME/pmukit/imports. */
#pragma once

#include "catalog/layer.h"
#include "catalog/tree.h"

#define MAX_IMPORTS 64

/* Appends the files' paths, without opening them. */
MUST_CHECK struct pmukit_error *imports_list(struct arena *arena, struct string_vector *paths);
/* Adds or replaces, in one step, the import of the folder that `tree` was read from. */
MUST_CHECK struct pmukit_error *import_store(const struct tree *tree, const char *folder);
/* Deletes the import of a folder, which need not exist any more. */
MUST_CHECK struct pmukit_error *import_remove(const char *folder);

/* The installed catalog alone, which opens even if an import is damaged. */
MUST_CHECK struct pmukit_error *catalog_open_installed(struct catalog **catalog);
/* The installed file, then the imports from the oldest. */
struct layer_vector *catalog_layers(struct catalog *catalog);
