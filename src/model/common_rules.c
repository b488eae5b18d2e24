#include "model/common_rules.h"

#include <stdio.h>

static const struct resource pair_count = {
	.name = "pairs of counters, of which a wide event takes a whole one",
	.capacity = 1,
};

struct pmukit_error *rules_add_counters(struct pmu_rules *rules, const char *kind, unsigned first,
                                        unsigned count)
{
	struct arena *arena = machine_arena(platform_machine(rules->platform));

	for (unsigned i = 0; i < count && rules->counter_count < MAX_COUNTERS; i++)
		TRY_ALLOC(rules->counters[rules->counter_count++] =
		                  arena_printf(arena, "%s %u", kind, first + i));
	return NULL;
}

struct pmukit_error *rules_describe(struct pmu_rules *rules, uint64_t other_sets,
                                    const char *format, ...)
{
	static const char *const notes[] = {
		[RULES_CURRENT] = "",
		[RULES_ORIGINAL] = "; there are no original rules for this PMU",
		[RULES_VENDOR] = "; there are no vendor rules for this PMU",
	};
	enum rule_set set = rules->options.set;
	char description[512];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(description, sizeof(description), format, arguments);
	va_end(arguments);
	TRY_ALLOC(rules->description =
	                  arena_printf(machine_arena(platform_machine(rules->platform)), "%s%s",
	                               description, other_sets & BIT(set) ? "" : notes[set]));
	return NULL;
}

void demand_claim(struct demand *demand, const struct resource *resource, uint64_t value)
{
	for (size_t i = 0; i < demand->alternative_count; i++)
		alternative_claim(&demand->alternatives[i], resource, value);
}

/*
 * An alternative takes just one counter. So the group agrees on a number of pairs: wide events take
 * the even counters of those, and other events the counters above them.
 */
void demand_with_pairs(struct demand *demand, uint64_t code, const struct pairing *pairing)
{
	const uint64_t even = UINT64_MAX / 3;

	for (unsigned pairs = 0; pairs <= pairing->count / 2; pairs++) {
		uint64_t paired = BIT(2 * pairs) - 1;
		uint64_t general =
			pairing->takes_pair ? paired & even : (BIT(pairing->count) - 1) & ~paired;
		uint64_t counters = pairing->own | general << pairing->first;

		if (counters)
			alternative_claim(demand_add_alternative(demand, code, counters),
			                  &pair_count, pairs);
	}
}
