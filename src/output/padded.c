#include "output/padded.h"
#include "output/escape.h"
#include <endian.h>

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Adds padding for a number of `length` bytes, and returns where it will end, or NULL. */
static inline char *add_column(struct text *out, size_t length, size_t width, char padding)
{
	size_t room = 2 * (size_t)WIDEST_PADDED_NUMBER;

	if ((out->failed || room >= out->capacity - out->length) && !text_reserve(out, room))
		return NULL;

	char *start = out->data + out->length;

	out->length += MAX(length, width);
	memset(start, padding, WIDEST_PADDED_NUMBER);
	return start + MAX(length, width);
}

static inline size_t count_digits(uint64_t value)
{
	static const uint64_t powers[] = { 0,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
		                           1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
		                           1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	/* 1233 / 4096 is about the logarithm of 2. */
	size_t guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + (value >= powers[guess]);
}

static inline void add_decimal(struct text *out, uint64_t value, bool is_negative, size_t width,
                               char padding)
{
	size_t digits = count_digits(value);
	char *at = add_column(out, digits + is_negative, width, padding);

	if (!at)
		return;
	for (*at = '\0'; digits; digits--, value /= 10)
		*--at = (char)('0' + value % 10);
	if (is_negative)
		at[-1] = '-';
}

void text_add_decimal(struct text *out, uint64_t value, size_t width, char padding)
{
	add_decimal(out, value, false, width, padding);
}

void text_add_signed(struct text *out, int64_t value, size_t width)
{
	add_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0, width, ' ');
}

/* All eight digits at once, in the order of memory. */
static inline uint64_t hex_digits(uint32_t value)
{
	uint64_t nibbles = (value | (uint64_t)value << 16) & UINT64_C(0x0000ffff0000ffff);

	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = (nibbles | nibbles << 4) & EACH_BYTE(0xf);

	uint64_t is_letter = (nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);

	return htobe64(nibbles + EACH_BYTE('0') + is_letter * ('a' - '0' - 10));
}

void text_add_hex(struct text *out, uint64_t value, size_t width, char padding)
{
	size_t digits = 16 - __builtin_clzll(value | 1) / 4;
	char *end = add_column(out, digits, width, padding);

	if (!end)
		return;
	value <<= 64 - 4 * digits;

	uint64_t high = hex_digits(value >> 32), low = hex_digits((uint32_t)value);

	memcpy(end - digits, &high, sizeof(high));
	memcpy(end - digits + sizeof(high), &low, sizeof(low));
	*end = '\0';
}

void text_add_spaces(struct text *out, size_t used, size_t width)
{
	for (; used < width; used += WIDEST_PADDED_NUMBER) {
		char *end = add_column(out, 0, MIN(width - used, WIDEST_PADDED_NUMBER), ' ');

		if (end)
			*end = '\0';
	}
}

static bool is_printable_ascii(const char *bytes, size_t length)
{
	uint64_t word, high_bits = 0;

	for (; length >= sizeof(word); bytes += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		high_bits |= word | (word - EACH_BYTE(' ')) | (word + EACH_BYTE(1));
	}
	for (; length; length--) {
		word = (uint8_t)*bytes++;
		high_bits |= word | (word - ' ') | (word + 1);
	}
	return !(high_bits & EACH_BYTE(0x80));
}

void text_add_name(struct text *out, const char *name, size_t width)
{
	size_t length = strlen(name);

	if (is_printable_ascii(name, length)) {
		text_add_spaces(out, length, width);
		text_add_bytes(out, name, length);
	} else {
		text_add_spaces(out, visible_width(name), width);
		text_add_visible(out, name);
	}
}

void text_make_visible(struct text *out, size_t start)
{
	if (start == out->length || is_printable_ascii(out->data + start, out->length - start))
		return;

	AUTO_FREE char *raw = strdup(out->data + start);

	text_truncate(out, start);
	out->failed |= !raw;
	text_add_visible(out, raw ?: "");
}
