#include "output/number.h"

#include <math.h>
#include <string.h>

/* Writes `value`, with a point before its last `decimals` digits. */
static char *format_digits(char buffer[NUMBER_SIZE], uint64_t value, int decimals)
{
	char digits[NUMBER_SIZE], *end = digits + sizeof(digits), *start = end;

	*--start = '\0';
	for (int count = 0; value || count <= decimals; count++, value /= 10) {
		if (count && count == decimals)
			*--start = '.';
		*--start = (char)('0' + value % 10);
	}
	return memcpy(buffer, start, end - start);
}

char *format_whole(char buffer[NUMBER_SIZE], uint64_t value)
{
	return format_digits(buffer, value, 0);
}

char *format_real(char buffer[NUMBER_SIZE], double value, int decimals)
{
	static const double scales[] = { 1, 10, 100, 1000, 10000 };

	if (decimals < 0 && !signbit(value) && value < 1e15 && value == (double)(uint64_t)value)
		return format_whole(buffer, (uint64_t)value);
	if (decimals >= 0 && decimals < (int)ARRAY_SIZE(scales) && !signbit(value) && value < 1e6) {
		double scaled = value * scales[decimals];
		uint64_t rounded = (uint64_t)(scaled + 0.5);

		/* Near a half, the error of the product could decide which way it rounds. */
		if (fabs(scaled - (double)rounded) < 0.499)
			return format_digits(buffer, rounded, decimals);
	}
	if (decimals < 0 || snprintf(buffer, NUMBER_SIZE, "%.*f", decimals, value) >= NUMBER_SIZE)
		snprintf(buffer, NUMBER_SIZE, "%.15g", value);
	return buffer;
}

void print_whole(FILE *out, uint64_t value)
{
	char buffer[NUMBER_SIZE];

	fputs_unlocked(format_whole(buffer, value), out);
}

void print_real(FILE *out, double value)
{
	char buffer[NUMBER_SIZE];

	fputs_unlocked(format_real(buffer, value, -1), out);
}
