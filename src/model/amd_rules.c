/* AMD Zen's counters. The facts are those of core.c and uncore.c in arch/x86/events/amd. */
#include "model/common_rules.h"
#include "model/family.h"
#include "model/platform_state.h"

#define EVENT_SELECT (BITS(0, 7) | BITS(32, 35))
/* It can add more than 15 in a cycle, so the next counter merges with its own. */
#define FLOATING_POINT_OPERATIONS 0x003

static const struct resource sampler = {
	.name = "choice of PMU, because a precise event runs on IBS",
	.capacity = 1,
};

static struct pmukit_error *prepare_core(struct pmu_rules *rules)
{
	const struct cpu_family *family = rules->source->family;

	rules->watchdog_takes_counter = true;
	TRY(rules_add_counters(rules, "counter", 0, family->general_counters));
	rules->counters[rules->counter_count++] = "IBS";
	return rules_describe(
		rules, 0,
		"%s: the rules of Linux 6.12; %u counters, of which event 0x003 takes a pair",
		family->name, family->general_counters);
}

static void demand_core(const struct pmu_rules *rules, const struct rule_subject *subject,
                        struct demand *demand)
{
	unsigned general = rules->source->family->general_counters;
	uint64_t code = subject->hardware->code;
	bool is_precise = subject->attr->precise_ip;

	if (is_precise)
		demand_add_alternative(demand, code, BIT(general));
	else
		demand_with_pairs(demand, code,
		                  &(struct pairing){ .count = general,
		                                     .takes_pair = (code & EVENT_SELECT) ==
		                                                   FLOATING_POINT_OPERATIONS });
	/* A pinned event, such as the watchdog's, is planned beside groups that it is not in. */
	if (!subject->attr->pinned)
		demand_claim(demand, &sampler, is_precise);
}

static struct pmukit_error *prepare_unit(struct pmu_rules *rules)
{
	unsigned count = source_state(rules->platform, rules->source)->unit->counters;

	TRY(rules_add_counters(rules, "counter", 0, count));
	return rules_describe(
		rules, 0, "any event on any of %u counters, the usual number for this unit", count);
}

static void demand_unit(const struct pmu_rules *rules, const struct rule_subject *subject,
                        struct demand *demand)
{
	demand_add_alternative(demand, subject->hardware->code, BIT(rules->counter_count) - 1);
}

const struct driver_rules amd_core_rules = { .prepare = prepare_core, .demand = demand_core };
const struct driver_rules amd_unit_rules = { .prepare = prepare_unit, .demand = demand_unit };
