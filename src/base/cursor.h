/*
 * A checked cursor over bytes that are not trusted. A read past the end gives 0 or NULL and is
 * remembered, so a run of reads needs one check of `overran` at its end.
 */
#pragma once

#include "base/macros.h"
#include <string.h>

struct cursor {
	const uint8_t *at, *end;
	bool swap; /* Numbers are in the other byte order. */
	bool overran;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .at = bytes, .end = (const uint8_t *)bytes + size, .swap = swap };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* Steps over `size` bytes, and returns where they start. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (__builtin_expect(size > cursor_left(cursor), false)) {
		cursor->at = cursor->end;
		cursor->overran = true;
		return NULL;
	}
	cursor->at += size;
	return start;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_take(cursor,
	                   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

#define DEFINE_CURSOR_NUMBER(bits) \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor) \
	{ \
		uint##bits##_t value = 0; \
		const void *bytes = cursor_take(cursor, sizeof(value)); \
		if (bytes) \
			memcpy(&value, bytes, sizeof(value)); \
		return cursor->swap ? __builtin_bswap##bits(value) : value; \
	}

/* cursor_u16(), cursor_u32() and cursor_u64() */
DEFINE_CURSOR_NUMBER(16)
DEFINE_CURSOR_NUMBER(32)
DEFINE_CURSOR_NUMBER(64)

/* Steps over a string and its NUL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);
}
