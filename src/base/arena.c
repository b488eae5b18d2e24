#include "base/arena.h"

#include "base/huge_pages.h"
#include "base/text.h"
#include <stdalign.h>
#include <string.h>

/* The first block fits malloc's per-thread cache, so a short-lived arena is cheap. */
#define FIRST_BLOCK_SIZE 992
#define LARGEST_BLOCK_SIZE (1 << 20)

struct arena_block {
	struct arena_block *older;
	size_t size;
	alignas(max_align_t) char bytes[];
};

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

static void *take(struct arena *arena, size_t size, size_t alignment)
{
	size_t padding = -(uintptr_t)arena->next & (alignment - 1);

	if (size > SIZE_MAX / 2)
		return NULL;
	if (size + padding >= arena->left) {
		size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK_SIZE)
		                             : FIRST_BLOCK_SIZE;
		size_t block_size = MAX(size, usual);
		struct arena_block *block = malloc(sizeof(*block) + block_size);

		prefer_huge_pages(block);
		if (!block)
			return NULL;
		block->older = arena->blocks;
		block->size = block_size;
		*arena = (struct arena){ block, block->bytes, block_size };
		padding = 0;
	}

	char *start = arena->next + padding;

	arena->next = start + size;
	arena->left -= size + padding;
	return start;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;

	void *memory = take(arena, total, alignof(max_align_t));

	return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *memory = take(arena, size, alignof(max_align_t));

	return memory && size ? memcpy(memory, bytes, size) : memory;
}

char *arena_substring(struct arena *arena, const char *start, size_t length)
{
	char *copy = take(arena, length + 1, 1);

	if (!copy)
		return NULL;
	copy[length] = '\0';
	return memcpy(copy, start, length);
}

char *arena_string(struct arena *arena, const char *string)
{
	return arena_substring(arena, string, strlen(string));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	AUTO_TEXT struct text text = { 0 };

	text_vprintf(&text, format, arguments);
	return text.failed ? NULL : arena_substring(arena, text_string(&text), text.length);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *string = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return string;
}
