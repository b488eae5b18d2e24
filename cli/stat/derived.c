/* perf's column of simple ratios. A ratio is left out unless its operands counted the same code. */
#include "stat/results.h"

#include <string.h>

struct unit_rows {
	struct count_row *first, *end;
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
	       a->event->attr.exclude_host == b->event->attr.exclude_host;
}

static bool derive_ratio(struct unit_rows unit, struct count_row *row, uint32_t divisor_config,
                         double factor, const char *name)
{
	for (const struct count_row *divisor = unit.first; divisor < unit.end; divisor++) {
		if (is_generic(divisor, row->event->kind, divisor_config) &&
		    can_divide(row, divisor) && counts_same_code(row, divisor)) {
			row->derived = factor * row->values.mean / divisor->values.mean;
			row->derived_unit = name;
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

static void derive_rate(struct count_row *row, double clock_nanoseconds)
{
	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double per_nanosecond = row->values.mean / clock_nanoseconds;
	size_t prefix = 0;

	if (is_generic(row, EVENT_GENERIC, PERF_COUNT_HW_CPU_CYCLES)) {
		/* The clock runs at every level and on every core: part of the cycles is no speed.
		 */
		if (!row->excludes_user && !row->excludes_kernel && !row->on_one_core_type) {
			row->derived = per_nanosecond;
			row->derived_unit = "GHz";
		}
		return;
	}
	row->derived = per_nanosecond * 1e9;
	for (; row->derived >= 1000 && prefix + 1 < ARRAY_SIZE(rates); prefix++)
		row->derived /= 1000;
	row->derived_unit = rates[prefix];
}

static bool has_rate(const struct count_row *row)
{
	const struct event *event = row->event;

	return !*row->scale_unit && row->scale == 1 && !event->snapshot &&
	       !(event->source && event->source->pmu->system_wide_only);
}

static void derive_row(struct unit_rows unit, struct count_row *row, double elapsed)
{
	if (event_is_clock(row->event) && elapsed > 0) {
		row->derived = row->values.mean / elapsed;
		row->derived_unit = "CPUs utilized";
	}
	if (derive_hardware_ratio(unit, row) || !has_rate(row))
		return;
	for (const struct count_row *clock = unit.first; clock < unit.end; clock++) {
		if (event_is_clock(clock->event) && can_divide(row, clock)) {
			derive_rate(row, clock->values.mean);
			return;
		}
	}
}

void results_derive(struct results *results)
{
	struct unit_rows unit = { results->rows.items, results->rows.items };

	vector_for_each(row, &results->rows) {
		if (row == unit.end) {
			unit.first = row;
			while (unit.end < results->rows.items + results->rows.count &&
			       unit.end->unit_index == row->unit_index)
				unit.end++;
		}
		if (row->operand == NO_OPERAND && count_has_value(&row->count))
			derive_row(unit, row, results->elapsed.mean);
	}
}
