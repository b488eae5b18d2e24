#include "output/padded.h"
#include "output/escape.h"
#include <string.h>

#define WIDEST_NUMBER 32

static inline void add_number(struct text *out, uint64_t value, unsigned base, bool is_negative,
                              size_t width, char padding)
{
	char room[WIDEST_NUMBER];
	size_t start = sizeof(room);

	memset(room, padding, sizeof(room));
	do {
		room[--start] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	if (is_negative)
		room[--start] = '-';
	start = MIN(start, sizeof(room) - width);
	text_add_bytes(out, room + start, sizeof(room) - start);
}

void text_add_decimal(struct text *out, uint64_t value, size_t width, char padding)
{
	add_number(out, value, 10, false, width, padding);
}

void text_add_signed(struct text *out, int32_t value, size_t width)
{
	add_number(out, (uint64_t)llabs(value), 10, value < 0, width, ' ');
}

void text_add_hex(struct text *out, uint64_t value, size_t width)
{
	add_number(out, value, 16, false, width, ' ');
}

void text_add_spaces(struct text *out, size_t used, size_t width)
{
	static const char spaces[] = "                ";

	for (; used < width; used += sizeof(spaces) - 1)
		text_add_bytes(out, spaces, MIN(width - used, sizeof(spaces) - 1));
}

void text_add_name(struct text *out, const char *name, size_t width)
{
	size_t plain = 0;

	while (name[plain] >= ' ' && name[plain] <= '~')
		plain++;
	if (name[plain]) {
		text_add_spaces(out, visible_width(name), width);
		text_add_visible(out, name);
		return;
	}
	text_add_spaces(out, plain, width);
	text_add_bytes(out, name, plain);
}
