/* Allocations that are all freed together. Zero-initialise it. Allocators return NULL on failure.
 */
#pragma once

#include "base/macros.h"
#include <stdarg.h>

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

void arena_free(struct arena *arena);
#define AUTO_ARENA AUTO(arena_free)

/* Zeroed, and aligned for any type. A count of zero still gives a pointer. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Copies `length` bytes and ends them with a NUL. */
char *arena_substring(struct arena *arena, const char *start, size_t length);
char *arena_string(struct arena *arena, const char *string);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);
