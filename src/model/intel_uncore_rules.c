/* Intel's uncore boxes. The filter's facts are those of uncore_snbep.c in the driver. */
#include "model/common_rules.h"
#include "model/counter_index.h"
#include "model/intel.h"
#include <string.h>

#define FIXED_EVENT 0xff
#define FIXED_COUNTER BIT(0)

struct filter_field {
	struct resource resource;
	uint64_t bits;
	const struct code_pattern *users;
};

#define USERS(...) LIST_OF(struct code_pattern, __VA_ARGS__)
#define CODE(code) \
	{ \
		0xffff, code \
	}
#define BY_NODE(event) \
	{ \
		0x40ff, 0x4000 | (event) \
	}
#define FIELD(name_) \
	{ \
		.name = "CBox filter's " name_, .capacity = 1 \
	}
/* Events 0x35 and 0x36 are the inserts into the request table and its occupancy. */
#define REQUESTS(umask) CODE((umask) << 8 | 0x35), CODE((umask) << 8 | 0x36)

static const struct filter_field cache_box_filter[] = {
	{ FIELD("thread"), BITS(0, 5), USERS({ BIT(19), BIT(19) }) },
	{ FIELD("link"), BITS(6, 9), USERS(CODE(0x135)) },
	{ FIELD("state"), BITS(17, 23),
	  USERS(CODE(0x334), CODE(0x534), CODE(0x934), CODE(0x1134), CODE(0x2134), CODE(0x4134)) },
	{ FIELD("node"), BITS(32, 47),
	  USERS(BY_NODE(0x28), BY_NODE(0x29), BY_NODE(0x2a), BY_NODE(0x32), BY_NODE(0x33),
	        BY_NODE(0x37), REQUESTS(0x41), REQUESTS(0x43), REQUESTS(0x44), REQUESTS(0x48),
	        REQUESTS(0x4a), REQUESTS(0x50)) },
	{ FIELD("opcode"), BITS(52, 63),
	  USERS(REQUESTS(0x01), REQUESTS(0x03), REQUESTS(0x21), REQUESTS(0x23), REQUESTS(0x41),
	        REQUESTS(0x43), REQUESTS(0x81), REQUESTS(0x83)) },
	{ .users = NULL },
};

static struct pmukit_error *prepare(struct pmu_rules *rules)
{
	struct counter_index *index = ARENA_NEW(machine_arena(platform_machine(rules->platform)),
	                                        struct counter_index, 1);

	TRY_ALLOC(index);
	/* Each free-running counter has one event of its own. */
	if (strstr(rules->source->pmu->name, "free_running"))
		return NULL;
	TRY(counter_index_build(rules, index));
	if (!index->name_count)
		return NULL;

	unsigned general = index->general ? 64 - __builtin_clzll(index->general) : 0;

	rules->prepared = index;
	rules->counters[rules->counter_count++] = "fixed counter";
	TRY(rules_add_counters(rules, "counter", 0, general));
	return rules_describe(rules, BIT(RULES_VENDOR),
	                      "Intel's Counter fields; %u general counters; %s", general,
	                      rules->driver->tables ? "the CBox filter of Linux 6.12"
	                                            : "filters are not checked");
}

static void claim_filter(const struct filter_field *fields, const struct hardware_event *hardware,
                         struct demand *demand)
{
	for (EACH_WITH(field, fields, users)) {
		for (EACH_WITH(user, field->users, mask)) {
			if ((hardware->code & user->mask) == user->value)
				demand_claim(demand, &field->resource,
				             (hardware->extra & field->bits) >>
				                     __builtin_ctzll(field->bits));
		}
	}
}

static void find_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                        struct demand *demand)
{
	const struct counter_index *index = rules->prepared;
	uint64_t code = subject->hardware->code;
	const struct listed_counters *listed = counter_index_by_name(index, subject->vendor_name)
	                                               ?: counter_index_by_code(index, code);
	uint64_t general = listed ? listed->general : index->general;

	if (code == FIXED_EVENT || !general) {
		demand_add_alternative(demand, code, FIXED_COUNTER);
		return;
	}
	demand_add_alternative(demand, code, general << 1);
	claim_filter(rules->driver->tables, subject->hardware, demand);
}

const struct driver_rules intel_uncore_rules = { .prepare = prepare, .demand = find_demand };
const struct driver_rules intel_cache_box_rules = { .prepare = prepare,
	                                            .demand = find_demand,
	                                            .tables = cache_box_filter };
