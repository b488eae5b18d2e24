/* Reading words and numbers from text, the same in every locale. */
#pragma once

#include "base/macros.h"

static inline char ascii_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static inline bool ascii_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
	return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static inline bool ascii_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Orders as strcmp() does, ignoring ASCII letter case. */
int name_compare(const char *a, const char *b);

static inline bool name_equal(const char *a, const char *b)
{
	return name_compare(a, b) == 0;
}

/* What follows `prefix` in `string`, or NULL if it does not start so. */
const char *skip_prefix(const char *string, const char *prefix);
/* The bytes of the UTF-8 byte order mark that editors put first; 0 if there is none. */
size_t byte_order_mark_length(const char *string);
bool has_suffix(const char *string, const char *suffix);
/* Cuts white space from both ends, in place. */
char *trim(char *string);

/*
 * Each takes the whole string, and fails on anything else in it and on overflow. parse_u64() reads
 * decimal, or hexadecimal after 0x or 0X; a leading zero does not mean octal.
 */
MUST_CHECK bool parse_u64(const char *string, uint64_t *value);
MUST_CHECK bool parse_hex(const char *string, uint64_t *value);
MUST_CHECK bool parse_int(const char *string, int *value);

/* strtod() with the decimal point of the C locale. */
double scan_double(const char *string, const char **end);
