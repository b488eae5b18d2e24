/* Which counters Intel's events can use. The facts are those of core.c and ds.c in the driver. */
#include "model/intel.h"
#include "model/intel_rules.h"

#define CONSTRAINTS(...) LIST_OF(struct constraint, __VA_ARGS__)
#define DRIVER_RULES(...) \
	.prepare = intel_prepare, .demand = intel_demand, .program = intel_program, \
	.tables = (&(const struct intel_tables){ __VA_ARGS__ })

#define EVENT(code) .when = { 0xff, code }
#define EVENT_AND_UMASK(code) .when = { 0xffff, code }
#define EXACTLY(code) .when = { 0xffff | QUALIFIERS, code }
#define UNQUALIFIED .when = { QUALIFIERS, 0 }
#define MEMORY_EVENTS .when = { 0xfc, 0xd0 }
/* A fixed counter can count for both threads, and the driver ignores pin control. */
#define PLAIN(code) .when = { 0xffff | (QUALIFIERS & ~ANY_THREAD & ~BIT(19)), code }
#define ON(counters_) .counters = (counters_)
#define FIRST_FOUR ON(BITS(0, 3))

#define ARCHITECTURAL \
	{ PLAIN(0xc0), ON(FIXED(0)) }, { PLAIN(0x3c), ON(FIXED(1)) }, \
	{ \
		PLAIN(0x300), ON(FIXED(2)) \
	}
#define REFERENCE_CYCLES \
	{ \
		PLAIN(0x13c), ON(FIXED(2)) \
	}
#define PRECISE_INSTRUCTIONS_AND_SLOTS \
	{ PLAIN(0x100), ON(FIXED(0)) }, \
	{ \
		PLAIN(0x400), ON(FIXED(3)) \
	}

static const struct constraint architectural[] = { ARCHITECTURAL, { 0 } };
static const struct constraint first_four[] = { { FIRST_FOUR }, { 0 } };
static const struct constraint memory_events[] = { { MEMORY_EVENTS, FIRST_FOUR }, { 0 } };

static const struct constraint haswell_precise[] = {
	{ EXACTLY(0x1c0), ON(BIT(1)) },
	{ EXACTLY(BY_PRECISE_INSTRUCTIONS), ON(BIT(1)) },
	{ EXACTLY(BY_MICRO_OPERATIONS), FIRST_FOUR },
	{ UNQUALIFIED, FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_haswell_rules = {
	DRIVER_RULES(.fixed = architectural,
	             .general = CONSTRAINTS(
			     { EVENT_AND_UMASK(0x148), ON(BIT(2)) },
			     { EVENT_AND_UMASK(0x1c0), ON(BIT(1)) }, { EVENT(0xcd), ON(BIT(3)) },
			     { EVENT_AND_UMASK(0x8a3), ON(BIT(2)) },
			     { EVENT_AND_UMASK(0xca3), ON(BIT(2)) },
			     { EVENT_AND_UMASK(0x4a3), FIRST_FOUR }, { MEMORY_EVENTS, FIRST_FOUR }),
	             .precise = haswell_precise, .leaking = memory_events, .branch_records = 16),
};

const struct driver_rules intel_broadwell_rules = {
	DRIVER_RULES(.fixed = architectural,
	             .general =
	                     CONSTRAINTS({ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	                                 { .when = { 0x8ff, 0x8a3 }, ON(BIT(2)) },
	                                 { EVENT(0xcd), FIRST_FOUR }, { EVENT(0xd0), FIRST_FOUR },
	                                 { EVENT(0xd1), FIRST_FOUR }, { EVENT(0xd2), FIRST_FOUR }),
	             .original = CONSTRAINTS({ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	                                     { EVENT(0xa3), ON(BIT(2)) }),
	             .precise = haswell_precise, .taken_alone = 0x1cd, .branch_records = 16),
};

const struct driver_rules intel_nehalem_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = first_four),
};

const struct driver_rules intel_bridge_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = first_four, .leaking = memory_events,
	             .kept_low =
	                     CONSTRAINTS({ MEMORY_EVENTS, FIRST_FOUR }, { EVENT(0xa3), FIRST_FOUR },
	                                 { EVENT_AND_UMASK(0x279), FIRST_FOUR })),
};

const struct driver_rules intel_skylake_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = first_four,
	             .kept_low =
	                     CONSTRAINTS({ EVENT(0xd0), FIRST_FOUR }, { EVENT(0xd1), FIRST_FOUR },
	                                 { EVENT(0xd2), FIRST_FOUR }, { EVENT(0xcd), FIRST_FOUR },
	                                 { EVENT(0xc6), FIRST_FOUR })),
};

#define MOST_PRECISE .precise_from = 3
#define MOST_PRECISE_INSTRUCTIONS(counters) \
	{ \
		PLAIN(0xc0), ON(FIXED(0) | (counters)), MOST_PRECISE \
	}

const struct driver_rules intel_ice_lake_rules = {
	DRIVER_RULES(.fixed = CONSTRAINTS(ARCHITECTURAL, PRECISE_INSTRUCTIONS_AND_SLOTS,
	                                  { PLAIN(0x1c0), ON(FIXED(0)) }),
	             .precise = CONSTRAINTS(MOST_PRECISE_INSTRUCTIONS(0),
	                                    { EXACTLY(0x1c0), ON(FIXED(0)) }),
	             .topdown_metrics = 4),
};

static const struct constraint cove_fixed[] = {
	ARCHITECTURAL,
	REFERENCE_CYCLES,
	PRECISE_INSTRUCTIONS_AND_SLOTS,
	{ 0 },
};

const struct driver_rules intel_golden_cove_rules = {
	DRIVER_RULES(.fixed = cove_fixed,
	             .precise =
	                     CONSTRAINTS(MOST_PRECISE_INSTRUCTIONS(0), { ON(BIT(0)), MOST_PRECISE },
	                                 { .when = { 0xff | QUALIFIERS, 0xc0 }, ON(BITS(1, 7)) }),
	             .topdown_metrics = 8),
};

const struct driver_rules intel_lion_cove_rules = {
	DRIVER_RULES(.fixed = cove_fixed,
	             .precise = CONSTRAINTS(
			     MOST_PRECISE_INSTRUCTIONS(0), { ON(BIT(0)), MOST_PRECISE },
			     { EXACTLY(0x12a), ON(BIT(0)) }, { EXACTLY(0x12b), ON(BIT(0)) },
			     { EXACTLY(0x1cd), ON(BITS(2, 9)) }),
	             .topdown_metrics = 8),
};

const struct driver_rules intel_early_atom_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = CONSTRAINTS({ ON(BIT(0)) })),
};

const struct driver_rules intel_goldmont_plus_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = CONSTRAINTS({ ON(BIT(0)), MOST_PRECISE })),
};

#define MOST_PRECISE_ON(counters) \
	CONSTRAINTS(MOST_PRECISE_INSTRUCTIONS(counters), { ON(counters), MOST_PRECISE })

static const struct constraint gracemont_fixed[] = { ARCHITECTURAL, REFERENCE_CYCLES, { 0 } };

const struct driver_rules intel_tremont_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = MOST_PRECISE_ON(BIT(0))),
};
const struct driver_rules intel_gracemont_rules = {
	DRIVER_RULES(.fixed = gracemont_fixed, .precise = MOST_PRECISE_ON(BIT(0))),
};
const struct driver_rules intel_crestmont_rules = {
	DRIVER_RULES(.fixed = gracemont_fixed, .precise = MOST_PRECISE_ON(BITS(0, 1))),
};
const struct driver_rules intel_skymont_rules = {
	DRIVER_RULES(.fixed = CONSTRAINTS(
			     ARCHITECTURAL, REFERENCE_CYCLES, { PLAIN(0x73), ON(FIXED(4)) },
			     { PLAIN(0x19c), ON(FIXED(5)) }, { PLAIN(0x2c2), ON(FIXED(6)) }),
	             .precise = MOST_PRECISE_ON(BITS(0, 1)),
	             .fixed_counters = BITS(0, 2) | BITS(4, 6)),
};
