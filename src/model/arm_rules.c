/* The counters of Arm's PMUv3. The facts are those of drivers/perf/arm_pmuv3.c in Linux. */
#include "model/common_rules.h"
#include "model/family.h"
#include <string.h>

#define CYCLES 0x11
#define CHAIN 0x1e
#define CYCLE_COUNTER BIT(0)
/* In config1. */
#define IS_LONG BIT(0)
#define READ_BY_USER BIT(1)
#define THRESHOLD BITS(5, 16)

/* The driver reads these from the core, and sysfs does not show them. */
struct core {
	const char *model;
	unsigned counters;
	bool has_long_counters; /* From PMUv3.5 on. */
};

static const struct core cores[] = {
	{ "a64fx", 8, false },          { "cortex-a53", 6, false },    { "cortex-a55", 6, false },
	{ "cortex-a57-a72", 6, false }, { "cortex-a76", 6, false },    { "neoverse-n1", 6, false },
	{ "neoverse-v1", 6, false },    { "neoverse-n2-v2", 6, true },
};
static const struct core assumed = { NULL, 6, false };

static const struct core *find_core(const struct catalog_model *model)
{
	array_for_each(core, cores) {
		if (model && strcmp(core->model, catalog_model_name(model)) == 0)
			return core;
	}
	return &assumed;
}

static struct pmukit_error *prepare(struct pmu_rules *rules)
{
	const struct core *core = find_core(rules->source->model);

	rules->prepared = core;
	rules->watchdog_takes_counter = true;
	rules->counters[rules->counter_count++] = "cycle counter";
	TRY(rules_add_counters(rules, "counter", 0, core->counters));
	return rules_describe(rules, 0,
	                      "Arm PMUv3: the rules of Linux 6.12; the cycle counter and %u "
	                      "general counters of %d bits (%s)",
	                      core->counters, core->has_long_counters ? 64 : 32,
	                      core->model ? "as usual for this core" : "assumed");
}

static void find_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                        struct demand *demand)
{
	const struct core *core = rules->prepared;
	uint64_t code = subject->hardware->code, options = subject->attr->config1;
	bool is_cycles = (uint16_t)code == CYCLES && !(options & THRESHOLD);
	bool is_chained = options & IS_LONG && !core->has_long_counters;

	if ((uint16_t)code == CHAIN)
		demand_refuse(demand,
		              "the driver keeps the chain event for itself; use the term long");
	else if (options & READ_BY_USER && rules->options.per_cpu)
		demand_refuse(demand, "rdpmc works only for a task");
	else if (options & READ_BY_USER && is_chained && !is_cycles)
		demand_refuse(demand, "rdpmc cannot read a long event from a pair of counters");
	else if (options & READ_BY_USER && is_chained)
		demand_add_alternative(demand, code, CYCLE_COUNTER);
	else
		demand_with_pairs(demand, code,
		                  &(struct pairing){ .first = 1,
		                                     .count = core->counters,
		                                     .own = is_cycles ? CYCLE_COUNTER : 0,
		                                     .takes_pair = is_chained });
}

const struct driver_rules arm_rules = { .prepare = prepare, .demand = find_demand };
