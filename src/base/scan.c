#include "base/scan.h"

#include <limits.h>
#include <locale.h>
#include <string.h>

int name_compare(const char *a, const char *b)
{
	while (*a && ascii_lower(*a) == ascii_lower(*b)) {
		a++;
		b++;
	}
	return (unsigned char)ascii_lower(*a) - (unsigned char)ascii_lower(*b);
}

const char *skip_prefix(const char *string, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

size_t byte_order_mark_length(const char *string)
{
	return skip_prefix(string, "\xef\xbb\xbf") ? 3 : 0;
}

bool has_suffix(const char *string, const char *suffix)
{
	size_t length = strlen(string);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(string + length - suffix_length, suffix);
}

char *trim(char *string)
{
	while (ascii_is_space(*string))
		string++;

	size_t length = strlen(string);

	while (length && ascii_is_space(string[length - 1]))
		length--;
	string[length] = '\0';
	return string;
}

/* Unlike strtoull(), takes no sign, space or second prefix. */
static bool parse_digits(const char *digits, unsigned base, uint64_t *value)
{
	*value = 0;
	if (!*digits)
		return false;
	for (; *digits; digits++) {
		char c = ascii_lower(*digits);
		unsigned digit = ascii_is_digit(c)    ? c - '0'
		                 : ascii_is_letter(c) ? c - 'a' + 10
		                                      : 36;

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return true;
}

static bool has_hex_prefix(const char *string)
{
	return string[0] == '0' && ascii_lower(string[1]) == 'x';
}

bool parse_hex(const char *string, uint64_t *value)
{
	return parse_digits(has_hex_prefix(string) ? string + 2 : string, 16, value);
}

bool parse_u64(const char *string, uint64_t *value)
{
	return has_hex_prefix(string) ? parse_hex(string, value) : parse_digits(string, 10, value);
}

bool parse_int(const char *string, int *value)
{
	bool negative = *string == '-';
	uint64_t magnitude;

	if (!parse_digits(string + negative, 10, &magnitude) || magnitude > INT_MAX)
		return false;
	*value = negative ? -(int)magnitude : (int)magnitude;
	return true;
}

double scan_double(const char *string, const char **end)
{
	/* The C locale is a static object in glibc and musl: this allocates nothing. */
	locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double value = strtod_l(string, (char **)end, c_locale);

	freelocale(c_locale);
	return value;
}
