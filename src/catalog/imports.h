/* The user's layers: one file for each imported folder, in $XDG_DATA_HOME/pmukit/imports. */
#pragma once

#include "base/arena.h"
#include "catalog/layer.h"

#define MAX_IMPORTS 64

/* Appends the files' paths, without opening them. */
MUST_CHECK struct pmukit_error *imports_list(struct arena *arena, struct string_vector *paths);
/* The file that holds, or would hold, the import of a folder with this real path. */
MUST_CHECK struct pmukit_error *import_path(const char *source, struct arena *arena,
                                            const char **path);
/* Adds or replaces the file at an import_path() in one step. */
MUST_CHECK struct pmukit_error *import_store(const char *path, const void *bytes, size_t size);

/* The installed catalog alone, which opens even if an import is damaged. */
MUST_CHECK struct pmukit_error *catalog_open_installed(struct catalog **catalog);
/* The installed file, then the imports from the oldest. */
struct layer_vector *catalog_layers(struct catalog *catalog);
