/*
 * An address space that never changes. Mapping something gives a new one, which shares all but a
 * few nodes with the old, so every version stays valid and a fork costs nothing. NULL is empty.
 */
#pragma once

#include "base/arena.h"
#include "symbol/symbols.h"

struct address_space;

/* The mapping, which must outlive the arena's use, replaces whatever it overlaps. */
MUST_CHECK struct pmukit_error *address_space_map(struct arena *arena,
                                                  const struct address_space **space,
                                                  const struct mapping *mapping);
/* The whole mapping as it was made, even if a later one covers part of it. NULL if there is none.
 */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The nearest mapping that starts below `address`, or NULL. */
const struct mapping *address_space_before(const struct address_space *space, uint64_t address);
