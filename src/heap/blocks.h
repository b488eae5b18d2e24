/*
 * The live blocks of a process, by address. A tree is a pointer to its root, NULL if it is empty.
 * Trees share nodes until they change them, so a fork costs nothing.
 */
#pragma once

#include "heap/log.h"

struct heap_node;

/*
 * Drops the blocks that it overlaps, whose frees must have been missed. Its size is not 0. After an
 * error from this or the next, the tree is fit only to be freed.
 */
MUST_CHECK struct pmukit_error *heap_blocks_add(struct heap_node **root,
                                                const struct heap_allocation *block);
MUST_CHECK struct pmukit_error *heap_blocks_remove(struct heap_node **root, uint64_t start);
/* Makes `*root` a copy of `source`. With NULL, that frees it. */
void heap_blocks_assign(struct heap_node **root, struct heap_node *source);
/* NULL if no block holds the address. Valid until the next change. */
const struct heap_allocation *heap_blocks_find(const struct heap_node *root, uint64_t address);
