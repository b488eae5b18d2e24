/* Finds the files of the very build that was recorded. */
#pragma once

#include "symbol/same_build.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Fills the binary's `found`. If it finds no file with the code, the error says why. */
MUST_CHECK struct pmukit_error *search_files(struct symbol_store *store, struct binary *binary);
/* Asks debuginfod, once, for the debug file of a binary that has been searched for. */
MUST_CHECK struct pmukit_error *search_servers(struct symbol_store *store, struct binary *binary);
