#include "output/padded.h"
#include "output/escape.h"
#include <endian.h>

#define EIGHT_DIGITS 100000000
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

/* All eight digits of a number below 100,000,000 at once, the first in the lowest byte. */
static inline uint64_t decimal_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	/* Each product and shift divides by 100, and then by 10, in every lane. */
	uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (twos - tens * 10) << 8;
}

static inline void store_digits(char *at, uint64_t digits)
{
	digits = htole64(digits + EACH_BYTE('0'));
	memcpy(at, &digits, sizeof(digits));
}

static inline void add_decimal(struct text *out, uint64_t value, bool is_negative, size_t width,
                               char padding)
{
	uint32_t lower[2];
	size_t count = 0;

	for (; value >= EIGHT_DIGITS; value /= EIGHT_DIGITS)
		lower[count++] = value % EIGHT_DIGITS;

	uint64_t first = decimal_digits((uint32_t)value);
	size_t zeros = __builtin_ctzll(first | BIT(56)) / 8, digits = 8 * count + 8 - zeros;
	char *end = add_column(out, digits + is_negative, width, padding);

	if (!end)
		return;
	if (is_negative)
		*(end - digits - 1) = '-';
	store_digits(end - digits, first >> 8 * zeros);
	for (; count; count--)
		store_digits(end - 8 * count, decimal_digits(lower[count - 1]));
	*end = '\0';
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
