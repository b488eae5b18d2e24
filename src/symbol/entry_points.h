/* Where a binary's functions of one name begin. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define MAX_ENTRY_POINTS 256

struct file_offsets VECTOR_OF(uint64_t);

/*
 * Gives at least one offset, and each once. `name` is as in the symbol table, or demangled without
 * parameters. The table may be in the debug file that the binary's build id names.
 */
MUST_CHECK struct pmukit_error *find_entry_points(const char *path, const char *name,
                                                  struct file_offsets *offsets);
