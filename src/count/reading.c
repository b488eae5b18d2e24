#include "count/reading.h"

uint64_t counter_page_value(int64_t offset, uint64_t hardware_register, unsigned width)
{
	uint64_t sign = BIT(width - 1);

	return (uint64_t)offset + (((hardware_register & BITS(0, width - 1)) ^ sign) - sign);
}

uint64_t scale_by_ratio(uint64_t value, long double numerator, long double denominator)
{
	long double scaled = (long double)value * numerator / denominator + 0.5L;

	return scaled >= 0x1p64L ? UINT64_MAX : (uint64_t)scaled;
}

double count_coverage(const struct count *count)
{
	return count->running >= count->enabled ? 1 : (double)count->running / count->enabled;
}
