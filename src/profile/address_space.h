/*
 * An address space that never changes. Mapping something gives a new one, which shares all but a
 * few nodes with the old, so every version stays valid and a fork costs nothing. NULL is empty.
 */
#pragma once

#include "base/arena.h"
#include "symbol/symbols.h"

struct address_space;

/*
 * The mapping, which must outlive the arena's use, replaces whatever it overlaps. `id` is for the
 * new space, and is not 0.
 */
MUST_CHECK struct pmukit_error *address_space_map(struct arena *arena,
                                                  const struct address_space **space,
                                                  const struct mapping *mapping, uint64_t id);
/* Unlike its pointer, it is never another space's, even after this one is gone. 0 for NULL. */
uint64_t address_space_id(const struct address_space *space);
/* The whole mapping as it was made, even if a later one covers part of it. NULL if there is none.
 */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The same, with the part of it around `address` that nothing covers. */
const struct mapping *address_space_find_range(const struct address_space *space, uint64_t address,
                                               uint64_t *start, uint64_t *end);
/* The nearest mapping that starts below `address`, or NULL. */
const struct mapping *address_space_before(const struct address_space *space, uint64_t address);

/*
 * Moves a space and its mappings to another arena, and adds the number of nodes moved to `*count`.
 * Spaces that shared nodes still do. The old arena is then good only for moving more out of it.
 */
MUST_CHECK struct pmukit_error *
address_space_move(struct arena *arena, const struct address_space **space, size_t *count);
