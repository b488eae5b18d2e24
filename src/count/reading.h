/* From the kernel's raw numbers to counts that say what they are. All of it is pure. */
#pragma once

#include "base/macros.h"

/* As read() gives it with both time formats. The times are in nanoseconds. */
struct reading {
	uint64_t value, enabled, running;
};

enum count_status {
	COUNT_NEVER_RAN,
	COUNT_MEASURED,
	COUNT_SCALED, /* It ran for part of the time, and the rest is extrapolated. */
	COUNT_UNAVAILABLE,
};

/* All zero is the empty sum. `value` means something only if count_has_value(). */
struct count {
	enum count_status status;
	uint64_t value, enabled, running;
	uint64_t unobserved; /* The part of `enabled` from counters that never ran. */
};

/* The count from a mapped counter page's offset and a hardware register `width` bits wide. */
uint64_t counter_page_value(int64_t offset, uint64_t hardware_register, unsigned width);

/* value * numerator / denominator, rounded. It saturates instead of overflowing. */
uint64_t scale_by_ratio(uint64_t value, long double numerator, long double denominator);

/* The share of the time for which it ran, from 0 to 1. */
double count_coverage(const struct count *count);

/* The rest is inline because a program's own reads go through it. */
static inline struct reading reading_since(struct reading now, struct reading before)
{
	/* A time from the page and one from read() are rounded apart, so time can seem to go back.
	 */
	return (struct reading){ now.value - before.value,
		                 MAX(now.enabled, before.enabled) - before.enabled,
		                 MAX(now.running, before.running) - before.running };
}

static inline struct count count_from_reading(struct reading reading)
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

/* Adds another CPU, thread or PMU instance. A sum with an unavailable part is unavailable. */
static inline void count_add(struct count *sum, const struct count *part)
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

/* The sum's value, extrapolated over the parts that never ran. */
static inline uint64_t count_total(const struct count *count)
{
	if (!count->unobserved || count->unobserved >= count->enabled)
		return count->value;
	return scale_by_ratio(count->value, count->enabled, count->enabled - count->unobserved);
}

static inline bool count_has_value(const struct count *count)
{
	return count->status == COUNT_MEASURED || count->status == COUNT_SCALED;
}
