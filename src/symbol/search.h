/* Finds the files of the very build that was recorded. */
#pragma once

#include "symbol/store.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Fills the binary's `found`. If it finds no file with the code, the error says why. */
MUST_CHECK struct pmukit_error *search_files(struct symbol_store *store, struct binary *binary);
/* Asks debuginfod, once, for the debug file of a binary that has been searched for. */
MUST_CHECK struct pmukit_error *search_servers(struct symbol_store *store, struct binary *binary);
/* Opens one of the found files again. Fails if another build has taken its place. */
MUST_CHECK struct pmukit_error *open_found_file(struct symbol_store *store,
                                                const struct binary *binary, const char *path,
                                                struct elf_file *file);

/* By its build id, or by its release and architecture where the recording has none. */
bool recorded_kernel_is_running(const struct symbol_store *store);
bool recording_is_from_another_host(const struct symbol_store *store);
