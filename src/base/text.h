/*
 * A growing string. A failed allocation is remembered, so a run of appends needs one check at its
 * end. Zero-initialise it.
 */
#pragma once

#include "base/error.h"
#include <stdarg.h>
#include <string.h>

struct text {
	char *data;
	size_t length;
	size_t capacity;
	bool failed;
};

void text_free(struct text *text);
#define AUTO_TEXT AUTO(text_free)

/* Makes room for `more` bytes and a NUL. False if that or an earlier allocation failed. */
bool text_reserve(struct text *text, size_t more);

/* These three are inline because `script` calls them dozens of times for each sample. */
static inline void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
	if ((text->failed || length >= text->capacity - text->length) &&
	    !text_reserve(text, length))
		return;

	char *end = text->data + text->length;

	text->length += length;
	if (length)
		memcpy(end, bytes, length);
	end[length] = '\0';
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char character)
{
	text_add_bytes(text, &character, 1);
}

static inline void text_add_repeated(struct text *text, char character, size_t count)
{
	if ((text->failed || count >= text->capacity - text->length) && !text_reserve(text, count))
		return;
	memset(text->data + text->length, character, count);
	text->length += count;
	text->data[text->length] = '\0';
}

PRINTF_LIKE(2, 3) void text_printf(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(struct text *text, const char *format, va_list arguments);
/* Adds `separator` unless the text is empty. */
void text_separate(struct text *text, const char *separator);
/* Keeps the first `length` bytes. */
void text_truncate(struct text *text, size_t length);

/* Never NULL. Valid until the next change. */
static inline const char *text_string(const struct text *text)
{
	return text->data ? text->data : "";
}

static inline MUST_CHECK struct pmukit_error *text_check(const struct text *text)
{
	return text->failed ? error_no_memory() : NULL;
}
