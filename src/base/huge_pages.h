#pragma once

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_HUGE_BLOCK (4 << 20)

/*
 * For a block from malloc, or NULL. In a large table, page faults and TLB misses are a quarter of
 * the time. It covers the block's pages whole, since realloc() cannot move a mapping that is split.
 */
static inline void prefer_huge_pages(void *block)
{
	size_t size = malloc_usable_size(block);

	if (size >= SMALLEST_HUGE_BLOCK) {
		size_t slack = (uintptr_t)block % getpagesize();

		madvise((char *)block - slack, size + slack, MADV_HUGEPAGE);
	}
}
