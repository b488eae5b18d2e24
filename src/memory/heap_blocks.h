/*
 * The live blocks of processes, by address. Each process has a tree, named by its root (0 if it is
 * empty). Trees share nodes until they change them, so a fork costs nothing.
 */
#pragma once

#include "memory/heap_log.h"

/* Zero-initialise it. */
struct heap_blocks {
	VECTOR(struct heap_node) nodes;
	uint32_t first_unused;
	uint64_t seed; /* If a log could foresee it, it could make a tree as deep as it is large. */
	bool failed;   /* Memory ran out, and the trees are no longer right. */
};

void heap_blocks_free(struct heap_blocks *blocks);

/* Drops the blocks that it overlaps, whose frees must have been missed. Its size is not 0. */
void heap_blocks_add(struct heap_blocks *blocks, uint32_t *root,
                     const struct heap_allocation *block);
void heap_blocks_remove(struct heap_blocks *blocks, uint32_t *root, uint64_t start);
/* Makes `*root` a copy of the tree `source`. */
void heap_blocks_assign(struct heap_blocks *blocks, uint32_t *root, uint32_t source);
/* NULL if no block holds the address. Valid until the next change. */
const struct heap_allocation *heap_blocks_find(const struct heap_blocks *blocks, uint32_t root,
                                               uint64_t address);
