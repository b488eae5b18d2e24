#include "saved/number.h"

#include "base/scan.h"
#include <math.h>
#include <string.h>

#define MAX_NUMBER_LENGTH 63
#define EXACT_DIGITS 15
/* Far above any count, and so low that no sum or square overflows. */
#define LARGEST_NUMBER 1e100

static size_t exponent_length(const char *text)
{
	if (ascii_lower(text[0]) != 'e' || (text[1] != '+' && text[1] != '-'))
		return 0;

	size_t digits = digits_length(text + 2);

	return digits ? 2 + digits : 0;
}

size_t number_length(const char *text)
{
	size_t length = digits_length(text);

	while (length && text[length] && strchr(".,' ", text[length])) {
		size_t digits = digits_length(text + length + 1);

		if (!digits || (text[length] == ' ' &&
		                (digits != 3 || ascii_is_letter(text[length + 1 + digits]))))
			break;
		length += 1 + digits;
	}
	return length ? length + exponent_length(text + length) : 0;
}

bool is_number(const char *text)
{
	return *text && !text[number_length(text)];
}

/* Steps over groups of three digits, or of two as in India. NULL if they are malformed. */
static const char *skip_whole_part(const char *text, char decimal)
{
	size_t digits = digits_length(text);
	const char *at = text + digits;
	char separator = *at;

	if (!separator || separator == decimal || !strchr(".,' ", separator))
		return at;
	if (digits > 3 || *text == '0')
		return NULL;
	while (*at == separator) {
		digits = digits_length(at + 1);
		at += 1 + digits;
		if (digits != 3 && (digits != 2 || *at != separator))
			return NULL;
	}
	return at;
}

/* Digits with a point. If they and the power of ten are exact, their quotient is as strtod()'s. */
static double read_plain(const char *plain)
{
	const char *at = plain, *end;
	double digits = 0, scale = 1;

	for (; ascii_is_digit(*at); at++)
		digits = digits * 10 + (*at - '0');
	if (*at == '.')
		for (at++; ascii_is_digit(*at); at++, scale *= 10)
			digits = digits * 10 + (*at - '0');
	if (!*at && at - plain <= EXACT_DIGITS)
		return digits / scale;

	double value = scan_double(plain, &end);

	return *end || value > LARGEST_NUMBER ? NAN : value;
}

/* NaN if it is no number with that decimal mark. */
static double read_with(const char *text, char decimal)
{
	const char *at = skip_whole_part(text, decimal);
	char plain[MAX_NUMBER_LENGTH + 1];
	size_t length = 0;

	if (!at || !ascii_is_digit(*text) || strlen(text) > MAX_NUMBER_LENGTH)
		return NAN;
	for (const char *digit = text; digit < at; digit++)
		if (ascii_is_digit(*digit))
			plain[length++] = *digit;
	if (*at == decimal) {
		plain[length++] = '.';
		at++;
	} else if (*at && !exponent_length(at)) {
		return NAN;
	}
	memcpy(plain + length, at, strlen(at) + 1);
	return read_plain(plain);
}

bool number_is_fractional(const char *text)
{
	const char *mark = strrchr(text, '.'), *comma = strrchr(text, ',');

	if (!mark || (comma && comma > mark))
		mark = comma;
	return strpbrk(text, "eE") || (mark && (*text == '0' || strlen(mark + 1) != 3));
}

double number_ungrouped(const char *text)
{
	return text ? read_with(text, strchr(text, ',') ? ',' : '.') : NAN;
}

bool number_needs_style(const char *text)
{
	const char *mark = text + digits_length(text);

	return (*mark == '.' || *mark == ',') && mark - text <= 3 && digits_length(mark + 1) == 3 &&
	       (!mark[4] || exponent_length(mark + 4));
}

void style_observe(struct number_style *style, const char *text)
{
	if (!text)
		return;

	bool fits_point = !isnan(read_with(text, '.')), fits_comma = !isnan(read_with(text, ','));

	style->has_decimal_point |= fits_point && !fits_comma;
	style->has_decimal_comma |= fits_comma && !fits_point;
}

void style_observe_ungrouped(struct number_style *style, const char *text)
{
	if (isnan(number_ungrouped(text)))
		return;
	style->has_decimal_point |= strchr(text, '.') != NULL;
	style->has_decimal_comma |= strchr(text, ',') != NULL;
}

struct pmukit_error *number_read(const struct number_style *style, const char *text, bool is_whole,
                                 double *value)
{
	double with_point = read_with(text, '.'), with_comma = read_with(text, ',');

	if (isnan(with_point) && isnan(with_comma))
		return error_new(PMUKIT_INVALID, "'%s' is not a number", text);
	if (style->given) {
		bool is_point = style->given == SAVED_DECIMAL_POINT;

		*value = is_point ? with_point : with_comma;
		return isnan(*value)
		               ? error_new(PMUKIT_INVALID, "'%s' is not a number with --decimal %s",
		                           text, is_point ? "point" : "comma")
		               : NULL;
	}
	*value = fmax(with_point, with_comma);
	if (isnan(with_point) || isnan(with_comma) || with_point == with_comma)
		return NULL;

	bool is_decided = style->has_decimal_point != style->has_decimal_comma;
	double decided = style->has_decimal_point ? with_point : with_comma;

	if (is_whole && (!is_decided || decided == *value))
		return NULL;
	if (!is_whole && is_decided) {
		*value = decided;
		return NULL;
	}
	return error_new(PMUKIT_INVALID,
	                 "'%s' is ambiguous: it is %.15g with --decimal point, and %.15g with "
	                 "--decimal comma",
	                 text, with_point, with_comma);
}
