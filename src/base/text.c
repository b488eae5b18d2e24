#include "base/text.h"

#include <stdio.h>
#include <string.h>

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

bool text_reserve(struct text *text, size_t more)
{
	if (text->failed)
		return false;
	if (more < text->capacity - text->length)
		return true;

	size_t capacity = MAX(text->length + more + 64, text->capacity * 2);
	char *data = more < SIZE_MAX / 4 ? realloc(text->data, capacity) : NULL;

	if (!data) {
		text->failed = true;
		return false;
	}
	text->data = data;
	text->capacity = capacity;
	return true;
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
	size_t needed = 0;

	while (text_reserve(text, needed)) {
		size_t room = text->capacity - text->length;
		va_list copy;

		va_copy(copy, arguments);
		int length = vsnprintf(text->data + text->length, room, format, copy);
		va_end(copy);
		if (length >= 0 && (size_t)length < room) {
			text->length += length;
			return;
		}
		text->data[text->length] = '\0';
		text->failed = length < 0;
		needed = length;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
}

void text_separate(struct text *text, const char *separator)
{
	if (text->length)
		text_add(text, separator);
}

void text_truncate(struct text *text, size_t length)
{
	if (length >= text->length)
		return;
	text->length = length;
	text->data[length] = '\0';
}
