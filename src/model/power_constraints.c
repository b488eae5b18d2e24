/* What POWER events must agree on, and where their fields go. The facts are arch/powerpc/perf's. */
#include "model/power_rules.h"

#define AGREEMENTS(...) LIST_OF(struct power_agreement, __VA_ARGS__)
#define ALTERNATIVES(...) LIST_OF(struct power_alternative, __VA_ARGS__)
#define SETTINGS(...) ((const struct power_setting *const[]){ __VA_ARGS__, NULL })
#define DRIVER_RULES(tables_) \
	{ \
		power_prepare, power_demand, power_program, &(tables_) \
	}

static const struct resource privilege_levels = { "excluded privilege levels", 1, false };
static const struct resource l2_select = { "L2 select", 1, false };
static const struct resource l2_l3_select = { "L2/L3 group select", 1, false };
static const struct resource cache_select = { "L1 cache select", 1, false };
static const struct resource sample_mode = { "sample mode", 1, false };
static const struct resource threshold = { "threshold fields", 1, false };
static const struct resource threshold_compare = { "threshold compare value", 1, false };
static const struct resource fabric_match = { "fabric match", 1, false };
static const struct resource radix_scope = { "radix scope", 1, false };
static const struct resource event_branch = { "event-based branch bit", 1, false };
static const struct resource history_filter = { "branch history filter", 1, false };
/* While it searches, the driver takes "one of them is on PMC4" for "all or none of them are". */
static const struct resource l2_l3_on_pmc4 = { "L2/L3 events' use of PMC4", 1, true };

static const struct power_setting common_settings[] = {
	/* The overflow interrupts of PMC1, and of the rest. */
	{ MMCR0, 15, .if_zero = 1, .field = { .when = PLACED_ON_PMC1 } },
	{ MMCR0, 14, .if_zero = 1, .field = { .unless = PLACED_ON_PMC1 } },
	/* The unit and the selector. */
	{ MMCR1, 60, 4, .field = { BITS(12, 15), .unless = LIMITED } },
	{ MMCR1, 24, 8, .field = { BITS(0, 7), .unless = LIMITED } },
	{ MMCRA, 0, .if_zero = 1, .field = { .when = MARKED } },
	{ 0 },
};

/* POWER7 has no mark bit: it depends on the selector, whose lowest bit only picks edges. */
static bool power7_is_marked(uint64_t code)
{
	static const struct {
		unsigned first, last; /* Selectors. */
		unsigned counters;    /* Bit 0 is for a code that names none. */
		unsigned unit;        /* 0 means any. */
	} ranges[] = {
		{ 0x20, 0x2f, BIT(2) | BIT(4), 0 }, { 0x30, 0x3b, BITS(0, 4), 0 },
		{ 0x3c, 0x3d, BIT(1), 0 },          { 0x3e, 0x3f, BITS(0, 4) & ~BIT(2), 0 },
		{ 0x40, 0x5f, BITS(0, 4), 0xd },    { 0x64, 0x65, BITS(3, 4), 0 },
		{ 0x80, 0x8f, BITS(0, 4), 0xd },
	};
	unsigned selector = code & 0xff;

	array_for_each(range, ranges) {
		if (selector >= range->first && selector <= range->last)
			return range->counters & BIT(power_named_counter(code)) &&
			       (!range->unit || range->unit == power_unit(code));
	}
	return false;
}

/* Selectors 0x40-0x47 of PMC2 and PMC4 are 0x48-0x4f of the counter below. */
static uint64_t power7_neighbour(uint64_t code)
{
	const uint64_t distance = 0x10000 - 8;
	unsigned counter = power_named_counter(code);

	/* The driver keeps the result in a signed number, and takes a negative one for none. */
	if (code & BIT(63))
		return 0;
	if ((counter == 2 || counter == 4) && (code & 0xf8) == 0x40)
		return code - distance;
	if ((counter == 1 || counter == 3) && (code & 0xf8) == 0x48)
		return code + distance;
	return 0;
}

static const struct power_setting power7_settings[] = {
	{ MMCR0, 29, .if_zero = 1, .field = { .when = FREEZES_IN_USER } },
	{ MMCR0, 30, .if_zero = 1, .field = { .when = FREEZES_IN_SUPERVISOR } },
	{ MMCR0, 0, .if_zero = 1, .field = { .when = FREEZES_IN_HYPERVISOR } },
	/* Combine, and L2 select. */
	{ MMCR1, 35, 1, .field = { BIT(11), .unless = LIMITED } },
	{ MMCR1, 45, .field = { BITS(8, 10), .when = L2_UNIT } },
	/* The sampled data address follows misses of the data cache and of the ERAT. */
	{ MMCRA, 29, .if_zero = 3 },
	{ 0 },
};

static const struct power_tables power7_tables = {
	.description = "the POWER7 driver of Linux 6.12",
	.agreements =
		AGREEMENTS({ &l2_select, { BITS(8, 10), .when = L2_UNIT } },
	                   { &privilege_levels,
	                     { FREEZES_IN_USER | FREEZES_IN_SUPERVISOR | FREEZES_IN_HYPERVISOR,
	                       .origin = FROM_TRAITS } }),
	.settings = SETTINGS(common_settings, power7_settings),
	.last_numbered_register = MMCR1,
	.alternatives =
		ALTERNATIVES({ 0x200f2, 0x300f2 }, { 0x200f4, 0x600f4 }, { 0x400fa, 0x500fa }),
	.derive_alternative = power7_neighbour,
	.is_marked = power7_is_marked,
};

static bool has_mark_bit(uint64_t code)
{
	return code & BIT(8);
}

/* From POWER8 on. */
#define ISA207_AGREEMENTS \
	{ &sample_mode, { BITS(24, 28), .when = MARKED } }, \
		{ &history_filter, { BITS(60, 61), .when = WANTS_HISTORY } }, \
	{ \
		&event_branch, \
		{ \
			.bits = EVENT_BRANCH \
		} \
	}

static const struct power_setting isa207_settings[] = {
	/* Freezes PMC5 and PMC6. */
	{ MMCR0, 4, .if_zero = 1, .unless_any = LIMITED },
	{ MMCR2, 63, 9, .if_zero = 1, .field = { .when = FREEZES_IN_SUPERVISOR } },
	{ MMCR2, 62, 9, .if_zero = 1, .field = { .when = FREEZES_IN_USER } },
	{ MMCR2, 58, 9, .if_zero = 1, .field = { .when = FREEZES_IN_IDLE } },
	{ MMCR2, 57, 9, .if_zero = 1, .field = { .when = FREEZES_IN_HYPERVISOR } },
	/* The two parts of the sample mode, and the history's filter. */
	{ MMCRA, 1, .field = { BITS(24, 25), .when = MARKED } },
	{ MMCRA, 4, .field = { BITS(26, 28), .when = MARKED } },
	{ MMCRA, BRANCH_FILTER_SHIFT, .field = { BITS(60, 61), .when = WANTS_HISTORY } },
	{ 0 },
};

static const struct power_setting power8_settings[] = {
	/* Combine, cache select and fabric match. */
	{ MMCR1, 35, 1, .field = { BIT(11), .unless = LIMITED } },
	{ MMCR1, 46, .field = { BITS(20, 21), .when = L1_QUALIFIED } },
	{ MMCR1, 36, .field = { BITS(32, 39), .when = FABRIC_MATCH } },
	/* The threshold's start and stop, select and compare. */
	{ MMCRA, 8, .field = { BITS(32, 39), .unless = FABRIC_MATCH } },
	{ MMCRA, 16, .field = { BITS(29, 31), .unless = FABRIC_MATCH } },
	{ MMCRA, 32, .field = { BITS(40, 49), .unless = FABRIC_MATCH } },
	/* The sampled data address follows TLB misses. */
	{ MMCRA, 42, .if_zero = 1 },
	{ 0 },
};

static const struct power_tables power8_tables = {
	.description = "the POWER8 driver of Linux 6.12",
	.agreements = AGREEMENTS(
		{ &cache_select, { BITS(20, 21), .when = L1_QUALIFIED, .unless = L2_L3_UNIT } },
		ISA207_AGREEMENTS, { &fabric_match, { BITS(32, 39), .when = FABRIC_MATCH } },
		{ &threshold, { BITS(29, 49), .unless = FABRIC_MATCH | LIMITED } }),
	.settings = SETTINGS(common_settings, isa207_settings, power8_settings),
	.last_numbered_register = MMCR2,
	.alternatives =
		ALTERNATIVES({ 0x10134, 0x301e2 }, { 0x10138, 0x40138 }, { 0x18082, 0x3e05e },
	                     { 0x1d14e, 0x401e8 }, { 0x1e054, 0x4000a }, { 0x20036, 0x40036 },
	                     { 0x200f2, 0x300f2 }, { 0x200f4, 0x600f4 }, { 0x2013c, 0x3012e },
	                     { 0x3e054, 0x400f0 }, { 0x400fa, 0x500fa }),
	.is_marked = has_mark_bit,
	.branch_filters = { PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY_CALL },
	.has_event_branches = true,
};

/* From POWER9 on. */
static const struct power_setting isa300_settings[] = {
	/* Combine, and cache select. */
	{ MMCR1, 38, 2, .field = { BITS(10, 11), .unless = LIMITED } },
	{ MMCR1, 46, .field = { .bits = BITS(20, 21) } },
	/* The threshold's start and stop, and its select. */
	{ MMCRA, 8, .field = { .bits = BITS(32, 39) } },
	{ MMCRA, 16, .field = { .bits = BITS(29, 31) } },
	{ 0 },
};

static const struct power_setting power9_settings[] = {
	/* Threshold compare, and sdar_mode, which by default follows data cache misses. */
	{ MMCRA, 45, .field = { .bits = BITS(40, 49) } },
	{ MMCRA, 42, .if_zero = 2, .unless_any = MARKED, .field = { .bits = BITS(50, 51) } },
	{ 0 },
};

static const struct power_tables power9_tables = {
	.description = "the POWER9 driver of Linux 6.12",
	.agreements = AGREEMENTS(
		{ &l2_l3_select, { BITS(0, 7), .when = L2_L3_UNIT } },
		{ &cache_select, { BITS(20, 21), .unless = L2_L3_UNIT | LIMITED } },
		ISA207_AGREEMENTS, { &threshold, { BITS(29, 49), .when = HAS_THRESHOLD } },
		{ &l2_l3_on_pmc4, { NAMES_PMC4, .when = L2_L3_UNIT, .origin = FROM_TRAITS } }),
	.settings = SETTINGS(common_settings, isa207_settings, isa300_settings, power9_settings),
	.last_numbered_register = MMCR2,
	.alternatives =
		ALTERNATIVES({ 0x20036, 0x40036 }, { 0x200f2, 0x300f2 }, { 0x200f4, 0x600f4 },
	                     { 0x3e054, 0x400f0 }, { 0x400fa, 0x500fa }),
	.is_marked = has_mark_bit,
	.branch_filters = { PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY_CALL },
	.has_event_branches = true,
	.l2_l3_needs_pmc4 = true,
};

static const struct power_setting power10_settings[] = {
	/* PMC5 and PMC6 count while the thread is idle too; programs cannot read group B registers.
	 */
	{ MMCR0, 8, .if_zero = 1 },
	{ MMCR0, 9, .if_zero = 1 },
	/* Radix scope, l2l3_sel, and the four fields that pick a data source. */
	{ MMCR1, 45, .field = { .bits = BIT(9) } },
	{ MMCR2, 3, .field = { BITS(40, 44), .when = L2_UNIT } },
	{ MMCR3, 49, 15, .field = { BITS(45, 59), .unless = LIMITED } },
	/* Threshold compare and sdar_mode, and the bit that turns branch history off. */
	{ MMCRA, 45, .field = { BITS(0, 10), .origin = FROM_CONFIG1_THRESHOLD } },
	{ MMCRA, 42, .if_zero = 2, .unless_any = MARKED, .field = { .bits = BITS(22, 23) } },
	{ MMCRA, 37, .if_zero = 1, .unless_any = WANTS_HISTORY | SAMPLES_BRANCHES },
	{ 0 },
};

static const struct power_tables power10_tables = {
	.description = "the POWER10 driver of Linux 6.12",
	.agreements = AGREEMENTS(
		{ &l2_l3_select, { BITS(40, 44), .when = L2_UNIT } },
		{ &cache_select, { BITS(20, 21), .unless = L2_L3_UNIT | LIMITED } },
		{ &radix_scope, { BIT(9), .unless = LIMITED } }, ISA207_AGREEMENTS,
		{ &threshold, { BITS(29, 39), .when = HAS_THRESHOLD } },
		{ &threshold_compare,
	          { BITS(0, 10), .when = HAS_THRESHOLD, .origin = FROM_CONFIG1_THRESHOLD } }),
	.settings = SETTINGS(common_settings, isa207_settings, isa300_settings, power10_settings),
	.last_numbered_register = MMCR3,
	.alternatives = ALTERNATIVES({ 0x2, 0x500fa }, { 0x1e, 0x600f4 }),
	.is_marked = has_mark_bit,
	.branch_filters = { PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY_CALL,
	                    PERF_SAMPLE_BRANCH_IND_CALL, PERF_SAMPLE_BRANCH_COND },
	.has_event_branches = true,
};

const struct driver_rules power7_rules = DRIVER_RULES(power7_tables);
const struct driver_rules power8_rules = DRIVER_RULES(power8_tables);
const struct driver_rules power9_rules = DRIVER_RULES(power9_tables);
const struct driver_rules power10_rules = DRIVER_RULES(power10_tables);
