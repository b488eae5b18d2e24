#include "count/reading.h"

struct reading reading_since(struct reading now, struct reading before)
{
	return (struct reading){ now.value - before.value, now.enabled - before.enabled,
		                 now.running - before.running };
}

struct reading reading_after_reset(struct reading before)
{
	before.value = 0;
	return before;
}

uint64_t counter_page_value(int64_t offset, uint64_t hardware_register, unsigned width)
{
	uint64_t sign = BIT(width - 1);

	return (uint64_t)offset + (((hardware_register & BITS(0, width - 1)) ^ sign) - sign);
}

uint64_t scale_by_ratio(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	long double scaled = (long double)value * numerator / denominator + 0.5L;

	return scaled >= 0x1p64L ? UINT64_MAX : (uint64_t)scaled;
}

struct count count_from_reading(struct reading reading)
{
	struct count count = { COUNT_MEASURED, reading.value, reading.enabled, reading.running, 0 };

	/* The kernel's clock for a cgroup can stand still while the event counts. */
	if (!reading.running && (reading.enabled || !reading.value)) {
		count.status = COUNT_NEVER_RAN;
		count.value = 0;
		count.unobserved = reading.enabled;
	} else if (reading.running < reading.enabled) {
		count.status = COUNT_SCALED;
		count.value = scale_by_ratio(reading.value, reading.enabled, reading.running);
	}
	return count;
}

void count_add(struct count *sum, const struct count *part)
{
	if (__builtin_add_overflow(sum->value, part->value, &sum->value))
		sum->value = UINT64_MAX;
	sum->enabled += part->enabled;
	sum->running += part->running;
	sum->unobserved += part->unobserved;
	sum->status = MAX(sum->status, part->status);
	if (sum->status == COUNT_MEASURED && sum->unobserved)
		sum->status = COUNT_SCALED;
}

uint64_t count_total(const struct count *count)
{
	if (!count->unobserved || count->unobserved >= count->enabled)
		return count->value;
	return scale_by_ratio(count->value, count->enabled, count->enabled - count->unobserved);
}

double count_coverage(const struct count *count)
{
	return count->running >= count->enabled ? 1 : (double)count->running / count->enabled;
}

const char *count_status_name(enum count_status status)
{
	static const char *const names[] = {
		[COUNT_NEVER_RAN] = "never-ran",
		[COUNT_MEASURED] = "measured",
		[COUNT_SCALED] = "scaled",
		[COUNT_UNAVAILABLE] = "unavailable",
	};

	return names[status];
}
