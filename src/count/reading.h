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

struct reading reading_since(struct reading now, struct reading before);
/* What to measure from after a reset, which clears the count but not the times. */
struct reading reading_after_reset(struct reading before);
/* The count from a mapped counter page's offset and a hardware register `width` bits wide. */
uint64_t counter_page_value(int64_t offset, uint64_t hardware_register, unsigned width);

/* value * numerator / denominator, rounded. It saturates instead of overflowing. */
uint64_t scale_by_ratio(uint64_t value, uint64_t numerator, uint64_t denominator);

struct count count_from_reading(struct reading reading);
/* Adds another CPU, thread or PMU instance. A sum with an unavailable part is unavailable. */
void count_add(struct count *sum, const struct count *part);
/* The sum's value, extrapolated over the parts that never ran. */
uint64_t count_total(const struct count *count);
/* The share of the time for which it ran, from 0 to 1. */
double count_coverage(const struct count *count);
const char *count_status_name(enum count_status status);

static inline bool count_has_value(const struct count *count)
{
	return count->status == COUNT_MEASURED || count->status == COUNT_SCALED;
}
