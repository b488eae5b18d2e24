#include "output/number.h"

#include <math.h>

void print_whole(FILE *out, uint64_t value)
{
	char digits[sizeof("18446744073709551615")], *end = digits + sizeof(digits), *start = end;

	do
		*--start = (char)('0' + value % 10);
	while (value /= 10);
	fwrite_unlocked(start, 1, end - start, out);
}

void print_real(FILE *out, double value)
{
	if (!signbit(value) && value < 1e15 && value == (double)(uint64_t)value)
		print_whole(out, (uint64_t)value);
	else
		fprintf(out, "%.15g", value);
}
