/* Lines for the user about a recording that goes ahead, but not quite as asked. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct notices {
	struct string_vector lines;
	struct arena arena;
};

/* Evaluates to an error or NULL. */
#define notices_add(notices, ...) \
	({ \
		const char *line_ = arena_printf(&(notices)->arena, __VA_ARGS__); \
		line_ ? vector_push(&(notices)->lines, line_) : error_no_memory(); \
	})

static inline void notices_free(struct notices *notices)
{
	vector_free(&notices->lines);
	arena_free(&notices->arena);
}
