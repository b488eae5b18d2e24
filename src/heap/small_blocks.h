/*
 * A process's small blocks, which are nearly all that it allocates and frees. Each takes a few bit
 * operations here, where a tree would miss the cache at every level.
 */
#pragma once

#include "heap/blocks.h"

/* Zero it. */
struct small_blocks {
	struct page_slot *slots; /* A hash table, at most half full. */
	size_t count, capacity;
	uint64_t latest_time; /* Of any block. */
};

void small_blocks_free(struct small_blocks *blocks);

#define SMALL_BLOCK_LIMIT 4096
#define SMALL_BLOCK_STEP 8

static inline bool is_small_block(const struct heap_allocation *block)
{
	return block->size <= SMALL_BLOCK_LIMIT && block->start % SMALL_BLOCK_STEP == 0;
}

/* It keeps the start, the size, the time and the stack. */
MUST_CHECK struct pmukit_error *small_blocks_add(struct small_blocks *blocks,
                                                 const struct heap_allocation *block);

enum small_removal {
	SMALL_ABSENT,
	SMALL_SPARED, /* It was allocated after that time. */
	SMALL_REMOVED,
	SMALL_REMOVED_TOUCHED,
};

enum small_removal small_blocks_remove(struct small_blocks *blocks, uint64_t start, uint64_t time);
/* Finds the block that holds the address, and remembers that it was touched. */
bool small_blocks_touch(struct small_blocks *blocks, uint64_t address,
                        struct heap_allocation *block);
/* Moves them all to a tree, as allocations of that process. */
MUST_CHECK struct pmukit_error *small_blocks_move(struct small_blocks *blocks, uint32_t pid,
                                                  struct heap_node **root);
