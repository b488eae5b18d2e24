/* perf's column of simple ratios. A ratio is left out unless its operands counted the same code. */
#include "measure/results.h"

#include <string.h>

struct unit_rows {
	const struct count_row *first, *end;
};

/* The upper half of a generic event's config names its PMU. */
static uint32_t generic_config(const struct count_row *row)
{
	return (uint32_t)row->event->attr.config;
}

static bool is_generic(const struct count_row *row, enum event_kind kind, uint32_t config)
{
	return row->event->kind == kind && generic_config(row) == config;
}

static bool can_divide(const struct count_row *row, const struct count_row *divisor)
{
	return divisor->operand == NO_OPERAND && count_has_value(&divisor->count) &&
	       divisor->values.mean > 0 &&
	       !strcmp(row->cgroup ? row->cgroup : "", divisor->cgroup ? divisor->cgroup : "");
}

static bool counts_same_code(const struct count_row *a, const struct count_row *b)
{
	return a->excludes_user == b->excludes_user && a->excludes_kernel == b->excludes_kernel &&
	       a->event->source == b->event->source &&
	       a->event->attr.config >> 32 == b->event->attr.config >> 32 &&
	       a->event->attr.exclude_host == b->event->attr.exclude_host;
}

static void set_ratio(struct count_row *row, const struct count_row *divisor, double value,
                      const char *unit)
{
	row->ratio.value = value;
	row->ratio.unit = unit;
	row->ratio.is_scaled =
		row->count.status == COUNT_SCALED || divisor->count.status == COUNT_SCALED;
}

static bool derive_ratio(struct unit_rows unit, struct count_row *row, uint32_t divisor_config,
                         double factor, const char *name)
{
	for (const struct count_row *divisor = unit.first; divisor < unit.end; divisor++) {
		if (is_generic(divisor, row->event->kind, divisor_config) &&
		    can_divide(row, divisor) && counts_same_code(row, divisor)) {
			set_ratio(row, divisor, factor * row->values.mean / divisor->values.mean,
			          name);
			return true;
		}
	}
	return false;
}

static bool derive_hardware_ratio(struct unit_rows unit, struct count_row *row)
{
	static const char *const cache_ratios[] = {
		"of all L1-dcache accesses",  "of all L1-icache accesses",
		"of all LL-cache accesses",   "of all dTLB cache accesses",
		"of all iTLB cache accesses",
	};
	uint32_t config = generic_config(row), cache = config & 0xff;

	if (is_generic(row, EVENT_GENERIC, PERF_COUNT_HW_INSTRUCTIONS))
		return derive_ratio(unit, row, PERF_COUNT_HW_CPU_CYCLES, 1, "insn per cycle");
	if (is_generic(row, EVENT_GENERIC, PERF_COUNT_HW_BRANCH_MISSES))
		return derive_ratio(unit, row, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100,
		                    "of all branches");
	if (is_generic(row, EVENT_GENERIC, PERF_COUNT_HW_CACHE_MISSES))
		return derive_ratio(unit, row, PERF_COUNT_HW_CACHE_REFERENCES, 100,
		                    "of all cache refs");
	return row->event->kind == EVENT_CACHE && config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS &&
	       cache < ARRAY_SIZE(cache_ratios) &&
	       derive_ratio(unit, row, config & 0xffff, 100, cache_ratios[cache]);
}

static void derive_rate(struct count_row *row, const struct count_row *clock)
{
	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double per_nanosecond = row->values.mean / clock->values.mean, rate = per_nanosecond * 1e9;
	size_t prefix = 0;

	for (; rate >= 1000 && prefix + 1 < ARRAY_SIZE(rates); prefix++)
		rate /= 1000;
	if (!is_generic(row, EVENT_GENERIC, PERF_COUNT_HW_CPU_CYCLES))
		set_ratio(row, clock, rate, rates[prefix]);
	/* The clock runs at every level and on every core: part of the cycles is no speed. */
	else if (!row->excludes_user && !row->excludes_kernel && !row->on_one_core_type)
		set_ratio(row, clock, per_nanosecond, "GHz");
}

static bool has_rate(const struct count_row *row)
{
	const struct event *event = row->event;

	return !*row->value.unit && row->value.scale == 1 && !event->snapshot &&
	       !(event->source && event->source->pmu->system_wide_only);
}

static void derive_row(struct unit_rows unit, struct count_row *row, double elapsed)
{
	if (event_is_clock(row->event) && elapsed > 0)
		set_ratio(row, row, row->values.mean / elapsed, "CPUs utilized");
	if (derive_hardware_ratio(unit, row) || !has_rate(row))
		return;
	for (const struct count_row *clock = unit.first; clock < unit.end; clock++) {
		if (event_is_clock(clock->event) && can_divide(row, clock)) {
			derive_rate(row, clock);
			return;
		}
	}
}

void rows_find_ratios(struct count_row *first, const struct count_row *end, double elapsed)
{
	for (struct count_row *row = first; row < end; row++)
		if (row->operand == NO_OPERAND && count_has_value(&row->count))
			derive_row((struct unit_rows){ first, end }, row, elapsed);
}
