/* What one event asks of an Intel core. */
#include "model/intel_rules.h"
#include <stdio.h>

#define INSTRUCTIONS 0xc0
#define SLOTS 0x400
#define FIRST_METRIC_UMASK 0x80
#define LOADS_WITH_LATENCY 0x1cd

static const struct resource offcore_registers = { .name = "offcore response registers",
	                                           .capacity = 2 };
static const struct resource single_registers[] = {
	[EXTRA_OFFCORE] = { .name = "first offcore response register", .capacity = 1 },
	[EXTRA_LOAD_LATENCY] = { .name = "load latency register", .capacity = 1 },
	[EXTRA_FRONTEND] = { .name = "frontend register", .capacity = 1 },
	[EXTRA_FIRST_SNOOP] = { .name = "first snoop response register", .capacity = 1 },
	[EXTRA_SECOND_SNOOP] = { .name = "second snoop response register", .capacity = 1 },
};
static const struct resource second_offcore_register = { .name = "second offcore response register",
	                                                 .capacity = 1 };
static const char unreserved_register[] =
	"offcore response register, which the driver does not reserve at precise level 3";
/* A group agrees on whether it has such an event. If so, no event can count on being moved. */
static const struct resource has_unreserved = { .name = unreserved_register, .capacity = 1 };
static const struct resource unmoved_registers[] = {
	{ .name = unreserved_register, .capacity = 1 },
	{ .name = unreserved_register, .capacity = 1 },
};
static const struct resource branch_filter = { .name = "LBR filter", .capacity = 1 };
static const struct resource sole_use = {
	.name = "general counters' one setting, because Intel marks one of them TakenAlone",
	.capacity = 1,
};

static const char sibling_limit[] =
	"limit of 2 general counters that events 0xd0 to 0xd3 bring with SMT on";
/* A group agrees on whether the limit holds. If it does, each counter in use is one value. */
static const struct resource is_halved = { .name = sibling_limit, .capacity = 1 };
static const struct resource halved_counters = { .name = sibling_limit, .capacity = 2 };

static const struct service slots_leader = { "the slots event, not sampling, as its group's leader",
	                                     true };
static const struct service load_helper = { "mem-loads-aux before it in its group", false };

/* The driver drops pin control before it chooses a counter. */
static uint64_t scheduled_code(const struct rule_subject *subject)
{
	return subject->hardware->code & ~PIN_CONTROL;
}

/* The counters of the first matching row, or 0. */
static uint64_t look_up(const struct constraint *table, const struct rule_subject *subject)
{
	for (EACH_WITH(row, table, counters)) {
		if ((scheduled_code(subject) & row->when.mask) - row->when.value <= row->further)
			return row->counters;
	}
	return 0;
}

static bool is_pseudo_code(uint64_t code)
{
	return !(code & 0xff);
}

/* A name counts only while the event still has its code: a precise level can replace that. */
static const struct listed_counters *find_listed(const struct pmu_rules *rules,
                                                 const struct rule_subject *subject)
{
	const struct intel_rules *intel = rules->prepared;
	uint64_t code = subject->hardware->code;
	const struct listed_counters *named =
		counter_index_by_name(&intel->index, subject->vendor_name);

	if (named && (uint16_t)named->code == (uint16_t)code &&
	    (named->general || is_pseudo_code(code)))
		return named;
	return counter_index_by_code(&intel->index, code);
}

static uint64_t counting_counters(const struct intel_rules *intel,
                                  const struct rule_subject *subject)
{
	uint64_t fixed = look_up(intel->tables->fixed, subject);

	if (fixed)
		return is_pseudo_code(subject->hardware->code) ? fixed : fixed | ALL_GENERAL;
	return look_up(intel->general, subject) ?: ALL_GENERAL;
}

static uint64_t precise_counters(const struct intel_rules *intel,
                                 const struct rule_subject *subject)
{
	const struct intel_tables *tables = intel->tables;
	uint64_t counters = look_up(tables->precise, subject);

	if (!counters && tables->all_are_precise)
		counters = counting_counters(intel, subject);
	if (subject->attr->precise_ip < 3)
		return counters;
	if (tables->lacks_third_level)
		return 0;
	if ((scheduled_code(subject) & FIXED_EVENT_BITS) == INSTRUCTIONS)
		return tables->third_level.instructions ?: counters;
	if (tables->third_level.is_forced)
		return tables->third_level.others;
	return counters & (tables->third_level.others ?: UINT64_MAX);
}

/* `listed` is NULL unless the vendor's rules apply. */
static uint64_t allowed_counters(const struct pmu_rules *rules, const struct rule_subject *subject,
                                 const struct listed_counters *listed)
{
	uint64_t counters = subject->attr->precise_ip ? precise_counters(rules->prepared, subject)
	                                              : counting_counters(rules->prepared, subject);

	if (!listed)
		return counters;
	if (is_pseudo_code(subject->hardware->code) && listed->fixed && !(counters & ALL_FIXED))
		return subject->attr->precise_ip ? 0 : listed->fixed << FIRST_FIXED;
	return counters & (ALL_FIXED | (rules->options.smt ? listed->general
	                                                   : listed->general_smt_off ?: listed->general));
}

static void add_alternative(const struct pmu_rules *rules, const struct rule_subject *subject,
                            uint64_t counters, struct demand *demand)
{
	const struct intel_rules *intel = rules->prepared;
	uint64_t renumbered = 0;

	for (size_t i = 0; i < rules->counter_count; i++)
		renumbered |= (counters >> intel->bit_of_counter[i] & 1) << i;
	demand_add_alternative(demand, subject->hardware->code, renumbered);
}

static void claim_last(struct demand *demand, const struct resource *resource, uint64_t value)
{
	alternative_claim(&demand->alternatives[demand->alternative_count - 1], resource, value);
}

/* Some rules bind only the general counters, and an event escapes them on its fixed one. */
static void add_alternatives(const struct pmu_rules *rules, const struct rule_subject *subject,
                             const struct listed_counters *listed, uint64_t counters,
                             struct demand *demand)
{
	const struct intel_rules *intel = rules->prepared;
	const struct hardware_event *hardware = subject->hardware;
	uint64_t general = counters & ALL_GENERAL;
	bool may_be_halved = general && intel->tables->leaking && rules->options.smt;
	bool minds_sole_use = general && rules->options.set == RULES_VENDOR &&
	                      (intel->index.has_taken_alone || intel->tables->taken_alone);
	bool is_taken_alone = (listed && listed->taken_alone) ||
	                      (intel->tables->taken_alone &&
	                       intel->tables->taken_alone == (uint16_t)hardware->code);
	size_t fixed_alternative = SIZE_MAX;

	if (!may_be_halved || !look_up(intel->tables->leaking, subject)) {
		add_alternative(rules, subject, counters, demand);
		if (may_be_halved)
			claim_last(demand, &is_halved, false);
	}
	if (counters != general && (may_be_halved || minds_sole_use)) {
		fixed_alternative = demand->alternative_count;
		add_alternative(rules, subject, counters & ~general, demand);
	}
	for (uint64_t left = may_be_halved ? general : 0; left; left &= left - 1) {
		add_alternative(rules, subject, left & -left, demand);
		claim_last(demand, &is_halved, true);
		claim_last(demand, &halved_counters, __builtin_ctzll(left));
	}
	for (size_t i = 0; minds_sole_use && i < demand->alternative_count; i++) {
		if (i != fixed_alternative)
			alternative_claim(&demand->alternatives[i], &sole_use,
			                  is_taken_alone ? hardware->code ^ hardware->extra << 32
			                                 : 0);
	}
}

static void claim_unmoved_register(const struct rule_subject *subject, bool is_second,
                                   struct demand *demand)
{
	size_t movable = subject->attr->precise_ip < 3 ? demand->alternative_count : 0;

	for (size_t i = 0; i < movable; i++) {
		struct alternative *original = &demand->alternatives[i];

		*demand_add_alternative(demand, 0, 0) = *original;
		alternative_claim(original, &has_unreserved, false);
	}
	for (size_t i = movable; i < demand->alternative_count; i++) {
		alternative_claim(&demand->alternatives[i], &has_unreserved, true);
		alternative_claim(&demand->alternatives[i], &unmoved_registers[is_second],
		                  subject->hardware->extra);
	}
}

static void claim_registers(const struct pmu_rules *rules, const struct rule_subject *subject,
                            struct demand *demand)
{
	const struct intel_rules *intel = rules->prepared;
	const struct extra_register *extra =
		family_extra_register(rules->source->family, subject->hardware->code);
	uint64_t value = subject->hardware->extra;

	if (extra && extra->kind == EXTRA_OFFCORE && intel->offcore[1]) {
		demand_claim(demand, &offcore_registers, value);
		if (!intel_offcore_can_move(intel, value))
			demand_claim(demand,
			             extra == intel->offcore[0] ? &single_registers[EXTRA_OFFCORE]
			                                        : &second_offcore_register,
			             value);
		if (intel->tables->third_level.reserves_no_register)
			claim_unmoved_register(subject, extra != intel->offcore[0], demand);
	} else if (extra) {
		demand_claim(demand, &single_registers[extra->kind], value);
	}
	if (intel_records_branches(intel, subject->attr))
		demand_claim(demand, &branch_filter, intel_branch_filter(subject->attr));
}

static void add_services(const struct intel_rules *intel, const struct rule_subject *subject,
                         struct demand *demand)
{
	const struct perf_event_attr *attr = subject->attr;
	uint16_t code = subject->hardware->code;

	if (intel->tables->topdown_metrics && code == SLOTS && !attr->sample_period)
		demand->alternatives->gives = &slots_leader;
	if (!intel->loads_need_helper)
		return;
	if (code == INTEL_LOAD_HELPER)
		demand->alternatives->gives = &load_helper;
	/* A plan has no sample type yet, and data sources are what this event is sampled for. */
	if (code == LOADS_WITH_LATENCY &&
	    (attr->precise_ip || attr->sample_type & PERF_SAMPLE_DATA_SRC)) {
		demand->alternatives->needs = &load_helper;
		(void)snprintf(demand->companion, sizeof(demand->companion), "mem-loads-aux");
	}
}

static bool demand_as_metric(const struct pmu_rules *rules, const struct rule_subject *subject,
                             struct demand *demand)
{
	const struct intel_rules *intel = rules->prepared;
	uint64_t code = subject->hardware->code;
	unsigned metric = (code >> 8 & 0xff) - FIRST_METRIC_UMASK;
	bool is_metric = metric < intel->tables->topdown_metrics;

	if (!intel->tables->topdown_metrics || !is_pseudo_code(code) ||
	    (!is_metric && (uint16_t)code != SLOTS))
		return false;
	if (code & QUALIFIERS || subject->attr->config1 || subject->attr->config2) {
		demand_refuse(demand, "slots and the topdown events take no further terms");
	} else if (!is_metric) {
		return false;
	} else if (subject->attr->sample_period || subject->attr->precise_ip) {
		demand_refuse(demand, "a topdown event cannot be sampled");
	} else {
		add_alternative(rules, subject, BIT(FIRST_METRIC + metric), demand);
		demand->alternatives->needs = &slots_leader;
		(void)snprintf(demand->companion, sizeof(demand->companion), "slots");
	}
	return true;
}

static bool filters_call_stack(const struct perf_event_attr *attr)
{
	const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
	                       PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
	                       PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX |
	                       PERF_SAMPLE_BRANCH_NO_TX | PERF_SAMPLE_BRANCH_COND;

	return attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
	       attr->branch_sample_type & kinds;
}

void intel_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                  struct demand *demand)
{
	const struct intel_rules *intel = rules->prepared;
	uint64_t code = subject->hardware->code;

	if (demand_as_metric(rules, subject, demand))
		return;

	const struct listed_counters *listed = find_listed(rules, subject);
	uint64_t counters = allowed_counters(rules, subject, listed) & intel->present;

	if (intel_records_branches(intel, subject->attr) && filters_call_stack(subject->attr)) {
		demand_refuse(demand, "the LBR's call-stack mode takes no other kind of branch");
	} else if (!counters && subject->attr->precise_ip) {
		demand_refuse(demand, "no counter can sample it at precise level %u%s",
		              (unsigned)subject->attr->precise_ip,
		              scheduled_code(subject) & QUALIFIERS
		                      ? " with edge, any, inv or cmask set"
		                      : "");
	} else if (!counters) {
		demand_refuse(demand, "this core has none of the counters that it can use");
	} else if (code & CHECKPOINTED && !(counters & BIT(2))) {
		demand_refuse(demand,
		              "in_tx_cp works only on counter 2, which this event cannot use");
	} else {
		add_alternatives(rules, subject, listed, code & CHECKPOINTED ? BIT(2) : counters,
		                 demand);
		claim_registers(rules, subject, demand);
		add_services(intel, subject, demand);
	}
}
