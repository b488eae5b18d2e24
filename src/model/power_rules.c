/* Reads the tables of power_constraints.c. Invalid codes never get here: power.c refuses them. */
#include "model/power_rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PROGRAMMABLE_COUNTERS 4
#define LARGEST_THRESHOLD (255 << 10)

/* Which freeze condition stands for each excluded level. */
struct privilege_model {
	unsigned kernel, hypervisor;
};

static const struct privilege_model in_partition = { FREEZES_IN_SUPERVISOR, FREEZES_IN_HYPERVISOR };
static const struct privilege_model on_bare_metal = { FREEZES_IN_HYPERVISOR, 0 };

/* A task runs only while its thread does, so for a task each pair counts the same. */
static const struct power_alternative task_alternatives[] = {
	{ 0x1e, 0x600f4 },
	{ 0x2, 0x500fa },
	{ 0 },
};

static const struct service l2_l3_on_pmc4 = { "an L2/L3 event on PMC4", false };
static const struct service exclusive_leader = {
	"a pinned and exclusive (:De) event-based branch as its group's leader", true
};

struct pmukit_error *power_prepare(struct pmu_rules *rules)
{
	static const char *const counters[] = { "PMC1", "PMC2", "PMC3", "PMC4", "PMC5", "PMC6" };
	const struct power_tables *tables = rules->driver->tables;
	const char *cpuinfo;

	TRY(machine_read(platform_machine(rules->platform), &cpuinfo, "/proc/cpuinfo"));
	rules->description = tables->description;
	array_for_each(counter, counters)
		rules->counters[rules->counter_count++] = *counter;
	rules->prepared = cpuinfo && strstr(cpuinfo, "PowerNV") ? &on_bare_metal : &in_partition;
	return NULL;
}

static unsigned traits_of(const struct pmu_rules *rules, const struct perf_event_attr *attr,
                          uint64_t code)
{
	const struct power_tables *tables = rules->driver->tables;
	const struct privilege_model *privilege = rules->prepared;
	unsigned counter = power_named_counter(code), unit = power_unit(code);
	uint64_t counter_unit_and_selector = code & 0xff0fe;

	return (attr->exclude_user ? FREEZES_IN_USER : 0) |
	       (attr->exclude_kernel ? privilege->kernel : 0) |
	       (attr->exclude_hv ? privilege->hypervisor : 0) |
	       (attr->exclude_idle ? FREEZES_IN_IDLE : 0) |
	       (counter > PROGRAMMABLE_COUNTERS ? LIMITED : 0) | (counter == 4 ? NAMES_PMC4 : 0) |
	       (tables->is_marked(code) ? MARKED : 0) | (unit == 6 ? L2_UNIT : 0) |
	       (unit >= 6 && unit <= 9 ? L2_L3_UNIT : 0) | (code & BIT(22) ? L1_QUALIFIED : 0) |
	       (code & BITS(29, 31) ? HAS_THRESHOLD : 0) |
	       (counter_unit_and_selector == 0x30056 || counter_unit_and_selector == 0x4f052
	                ? FABRIC_MATCH
	                : 0) |
	       (code & BRANCH_HISTORY ? WANTS_HISTORY : 0) |
	       (attr->sample_type & PERF_SAMPLE_BRANCH_STACK ? SAMPLES_BRANCHES : 0);
}

/* An 8-bit mantissa under an exponent of 4, so close thresholds can share an encoding. */
static uint64_t encode_threshold(uint64_t threshold)
{
	uint64_t mantissa = MIN(threshold, LARGEST_THRESHOLD), exponent = 0;

	for (; mantissa > 0xff; mantissa >>= 2)
		exponent++;
	return exponent << 8 | mantissa;
}

static bool has_field(const struct power_field *field, unsigned traits)
{
	return (traits & field->when) == field->when && !(traits & field->unless);
}

static uint64_t field_value(const struct power_field *field, uint64_t code, unsigned traits,
                            uint64_t config1)
{
	uint64_t word = code;

	if (field->origin == FROM_TRAITS)
		word = traits;
	else if (field->origin == FROM_CONFIG1_THRESHOLD)
		word = encode_threshold(config1);
	return field->bits ? (word & field->bits) >> __builtin_ctzll(field->bits) : 0;
}

static void add_alternative(const struct pmu_rules *rules, const struct perf_event_attr *attr,
                            uint64_t code, struct demand *demand)
{
	for (size_t i = 0; i < demand->alternative_count; i++)
		if (demand->alternatives[i].code == code)
			return;

	const struct power_tables *tables = rules->driver->tables;
	unsigned counter = power_named_counter(code), traits = traits_of(rules, attr, code);
	struct alternative *alternative = demand_add_alternative(
		demand, code, counter ? BIT(counter - 1) : BITS(0, PROGRAMMABLE_COUNTERS - 1));

	for (EACH_WITH(agreement, tables->agreements, resource)) {
		if (has_field(&agreement->field, traits))
			alternative_claim(
				alternative, agreement->resource,
				field_value(&agreement->field, code, traits, attr->config1));
	}
	if (tables->has_event_branches && code & EVENT_BRANCH) {
		alternative->leader_must_give = &exclusive_leader;
		alternative->gives_as_leader =
			attr->pinned && attr->exclusive ? &exclusive_leader : NULL;
	}
	if (tables->l2_l3_needs_pmc4 && traits & NAMES_PMC4 && traits & L2_L3_UNIT) {
		alternative->gives = &l2_l3_on_pmc4;
	} else if (tables->l2_l3_needs_pmc4 && traits & L2_L3_UNIT) {
		alternative->needs = &l2_l3_on_pmc4;
		(void)snprintf(demand->companion, sizeof(demand->companion), "event=0x%" PRIx64,
		               (code & ~COUNTER_FIELD) | 0x40000);
	}
}

static uint64_t alternative_of(const struct power_alternative *alternatives, uint64_t code)
{
	for (EACH_WITH(pair, alternatives, one)) {
		if (code == pair->one || code == pair->other)
			return code == pair->one ? pair->other : pair->one;
	}
	return 0;
}

/* The value of MMCRA's filter field, or -1 if none picks these branches. */
static int branch_filter(const struct power_tables *tables, const struct perf_event_attr *attr)
{
	uint64_t kinds = attr->branch_sample_type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL;

	for (size_t i = 0; i < ARRAY_SIZE(tables->branch_filters); i++)
		if (kinds && tables->branch_filters[i] == kinds)
			return (int)i;
	return -1;
}

/* Why the driver refuses this use of a valid code, or NULL. */
static const char *find_misuse(const struct pmu_rules *rules, const struct rule_subject *subject)
{
	const struct power_tables *tables = rules->driver->tables;
	const struct perf_event_attr *attr = subject->attr;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK && branch_filter(tables, attr) < 0)
		return tables->branch_filters[0] ? "the branch history has no such filter"
		                                 : "this CPU keeps no branch history";
	if (!tables->has_event_branches || !(subject->hardware->code & EVENT_BRANCH))
		return NULL;
	if (rules->options.per_cpu)
		return "an event-based branch (bit 63) counts only per task";
	if (attr->sample_period || attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "an event-based branch (bit 63) cannot sample";
	return NULL;
}

void power_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                  struct demand *demand)
{
	const struct power_tables *tables = rules->driver->tables;
	const struct perf_event_attr *attr = subject->attr;
	uint64_t code = subject->hardware->code;
	uint64_t alternative = alternative_of(tables->alternatives, code);
	const char *misuse = find_misuse(rules, subject);

	if (misuse) {
		demand_refuse(demand, "%s", misuse);
		return;
	}
	add_alternative(rules, attr, code, demand);
	if (!alternative && tables->derive_alternative)
		alternative = tables->derive_alternative(code);
	if (alternative)
		add_alternative(rules, attr, alternative, demand);
	if (rules->options.per_cpu)
		return;
	for (size_t i = 0, count = demand->alternative_count; i < count; i++) {
		alternative = alternative_of(task_alternatives, demand->alternatives[i].code);
		if (alternative)
			add_alternative(rules, attr, alternative, demand);
	}
}

static void apply_settings(const struct pmu_rules *rules, const struct placement *placement,
                           unsigned group_traits, uint64_t *values)
{
	const struct power_tables *tables = rules->driver->tables;
	const struct perf_event_attr *attr = placement->subject.attr;
	uint64_t code = placement->alternative->code;
	unsigned counter = placement->counter;
	unsigned traits = traits_of(rules, attr, code) | (counter == 0 ? PLACED_ON_PMC1 : 0);

	if (traits & SAMPLES_BRANCHES)
		values[MMCRA] |= (uint64_t)branch_filter(tables, attr) << BRANCH_FILTER_SHIFT;
	for (EACH(settings, tables->settings)) {
		for (EACH_WITH(setting, *settings, target)) {
			if (!has_field(&setting->field, traits) ||
			    group_traits & setting->unless_any)
				continue;

			/* The driver compares all of config1, but programs only its thresh_cmp. */
			uint64_t value = field_value(&setting->field, code, traits,
			                             attr->config1 & BITS(0, 17));

			values[setting->target] |= (value ? value : setting->if_zero)
			                           << (setting->shift - setting->step * counter);
		}
	}
}

void power_program(const struct pmu_rules *rules, const struct placement *placements, size_t count,
                   struct register_values *registers)
{
	const struct power_tables *tables = rules->driver->tables;
	uint64_t values[MMCRA + 1] = { 0 };
	unsigned group_traits = 0;

	for (size_t i = 0; i < count; i++)
		group_traits |= traits_of(rules, placements[i].subject.attr,
		                          placements[i].alternative->code);
	for (size_t i = 0; i < count; i++)
		apply_settings(rules, &placements[i], group_traits, values);
	for (unsigned target = MMCR0; target <= tables->last_numbered_register; target++)
		registers_add(registers, values[target], "mmcr%u", target - MMCR0);
	registers_add(registers, values[MMCRA], "mmcra");
}
