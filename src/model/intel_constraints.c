/* Which counters Intel's events can use. The facts are those of core.c and ds.c in the driver. */
#include "model/intel.h"
#include "model/intel_rules.h"

#define CONSTRAINTS(...) LIST_OF(struct constraint, __VA_ARGS__)
#define DRIVER_RULES(...) \
	.prepare = intel_prepare, .demand = intel_demand, .program = intel_program, \
	.tables = (&(const struct intel_tables){ __VA_ARGS__ })

#define EVENT(code) .when = { 0xff, code }
#define EVENTS(first, last) EVENT(first), .further = ((last) - (first))
#define EVENT_AND_UMASK(code) .when = { 0xffff, code }
#define EXACTLY(code) .when = { 0xffff | QUALIFIERS, code }
#define UNQUALIFIED .when = { QUALIFIERS, 0 }
#define UNQUALIFIED_EVENT(code) .when = { 0xff | QUALIFIERS, code }
#define MEMORY_EVENTS EVENTS(0xd0, 0xd3)
#define PLAIN(code) .when = { FIXED_EVENT_BITS, code }
#define ON(counters_) .counters = (counters_)
#define FIRST_TWO ON(BITS(0, 1))
#define FIRST_FOUR ON(BITS(0, 3))
#define ANY_GENERAL ON(ALL_GENERAL)

/* clang-format off */
#define ARCHITECTURAL \
	{ PLAIN(0xc0), ON(FIXED(0)) }, { PLAIN(0x3c), ON(FIXED(1)) }, { PLAIN(0x300), ON(FIXED(2)) }
#define REFERENCE_CYCLES { PLAIN(0x13c), ON(FIXED(2)) }
#define PRECISE_INSTRUCTIONS_AND_SLOTS { PLAIN(0x100), ON(FIXED(0)) }, { PLAIN(0x400), ON(FIXED(3)) }
#define PRECISE_ON_FIXED { EXACTLY(0x100), ON(FIXED(0)) }, { EXACTLY(0x400), ON(FIXED(3)) }
#define NEHALEM_PRECISE \
	{ EXACTLY(0x100b), FIRST_FOUR }, { UNQUALIFIED_EVENT(0x0f), FIRST_FOUR }, \
	{ EXACTLY(0x10c), FIRST_FOUR }, { UNQUALIFIED_EVENT(0xc0), FIRST_FOUR }, \
	{ EVENT(0xc2), FIRST_FOUR }, { UNQUALIFIED_EVENT(0xc4), FIRST_FOUR }, \
	{ EXACTLY(0x2c5), FIRST_FOUR }, { UNQUALIFIED_EVENT(0xc7), FIRST_FOUR }, \
	{ EXACTLY(0x20c8), FIRST_FOUR }, { UNQUALIFIED_EVENT(0xcb), FIRST_FOUR }, \
	{ UNQUALIFIED_EVENT(0xf7), FIRST_FOUR }, { EXACTLY(BY_INSTRUCTIONS), FIRST_FOUR }
#define BRIDGE_PRECISE \
	{ EXACTLY(0x1c0), ON(BIT(1)) }, { EXACTLY(0x1cd), ON(BIT(3)) }, \
	{ EXACTLY(0x2cd), ON(BIT(3)) }, { EXACTLY(BY_MICRO_OPERATIONS), FIRST_FOUR }, \
	{ MEMORY_EVENTS, FIRST_FOUR }, { UNQUALIFIED, FIRST_FOUR }
/* clang-format on */

static const struct constraint architectural[] = { ARCHITECTURAL, { 0 } };
static const struct constraint memory_events[] = { { MEMORY_EVENTS, FIRST_FOUR }, { 0 } };

const struct driver_rules intel_nehalem_rules = {
	DRIVER_RULES(.fixed = architectural,
	             .general = CONSTRAINTS({ EVENTS(0x40, 0x43), FIRST_TWO },
	                                    { EVENT(0x48), FIRST_TWO }, { EVENT(0x4e), FIRST_TWO },
	                                    { EVENT(0x51), FIRST_TWO }, { EVENT(0x63), FIRST_TWO }),
	             .precise = CONSTRAINTS(NEHALEM_PRECISE), .lacks_third_level = true),
};

const struct driver_rules intel_westmere_rules = {
	DRIVER_RULES(.fixed = architectural,
	             .general =
	                     CONSTRAINTS({ EVENT(0x51), FIRST_TWO }, { EVENT(0x60), ON(BIT(0)) },
	                                 { EVENT(0x63), FIRST_TWO }, { EVENT(0xb3), ON(BIT(0)) }),
	             .precise =
	                     CONSTRAINTS(NEHALEM_PRECISE, { UNQUALIFIED_EVENT(0xc5), FIRST_FOUR }),
	             .lacks_third_level = true),
};

static const struct constraint sandy_bridge[] = {
	{ EVENT_AND_UMASK(0x4a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x5a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x2a3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x6a3), ON(BIT(2)) },
	{ EVENT(0x48), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x1c0), ON(BIT(1)) },
	{ EVENT(0xcd), ON(BIT(3)) },
	{ MEMORY_EVENTS, FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_sandy_bridge_rules = {
	DRIVER_RULES(.fixed = architectural, .general = sandy_bridge,
	             .precise = CONSTRAINTS(BRIDGE_PRECISE), .lacks_third_level = true,
	             .leaking = memory_events),
};

static const struct constraint ivy_bridge[] = {
	{ EVENT_AND_UMASK(0x148), ON(BIT(2)) }, { EVENT_AND_UMASK(0x279), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x19c), FIRST_FOUR }, { EVENT_AND_UMASK(0x2a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x4a3), FIRST_FOUR }, { EVENT_AND_UMASK(0x5a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x6a3), FIRST_FOUR }, { EVENT_AND_UMASK(0x8a3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0xca3), ON(BIT(2)) }, { EVENT_AND_UMASK(0x1c0), ON(BIT(1)) },
	{ MEMORY_EVENTS, FIRST_FOUR },          { 0 },
};

const struct driver_rules intel_ivy_bridge_rules = {
	DRIVER_RULES(.fixed = architectural, .general = ivy_bridge,
	             .precise = CONSTRAINTS({ EXACTLY(BY_PRECISE_INSTRUCTIONS), ON(BIT(1)) },
	                                    BRIDGE_PRECISE),
	             .leaking = memory_events),
};

static const struct constraint haswell[] = {
	{ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x1c0), ON(BIT(1)) },
	{ EVENT(0xcd), ON(BIT(3)) },
	{ EVENT_AND_UMASK(0x8a3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0xca3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x4a3), FIRST_FOUR },
	{ MEMORY_EVENTS, FIRST_FOUR },
	{ 0 },
};

static const struct constraint haswell_precise[] = {
	{ EXACTLY(0x1c0), ON(BIT(1)) },
	{ EXACTLY(BY_PRECISE_INSTRUCTIONS), ON(BIT(1)) },
	{ EXACTLY(BY_MICRO_OPERATIONS), FIRST_FOUR },
	{ UNQUALIFIED, FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_haswell_rules = {
	DRIVER_RULES(.fixed = architectural, .general = haswell, .precise = haswell_precise,
	             .leaking = memory_events, .branch_records = 16),
};

static const struct constraint broadwell[] = {
	{ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	{ .when = { 0x8ff, 0x8a3 }, ON(BIT(2)) },
	{ EVENT(0xcd), FIRST_FOUR },
	{ EVENTS(0xd0, 0xd2), FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_broadwell_rules = {
	DRIVER_RULES(.fixed = architectural, .general = broadwell,
	             .original = CONSTRAINTS({ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	                                     { EVENT(0xa3), ON(BIT(2)) }),
	             .precise = haswell_precise, .taken_alone = 0x1cd, .branch_records = 16),
};

static const struct constraint skylake[] = {
	{ EVENT_AND_UMASK(0x1c0), ON(BIT(1)) },
	{ EVENT(0xc6), FIRST_FOUR },
	{ EVENT(0xcd), FIRST_FOUR },
	{ EVENTS(0xd0, 0xd2), FIRST_FOUR },
	{ 0 },
};

static const struct constraint skylake_precise[] = {
	{ EXACTLY(0x1c0), ON(BIT(1)) },
	{ EXACTLY(BY_PRECISE_INSTRUCTIONS), ON(BIT(1)) },
	{ EXACTLY(BY_INSTRUCTIONS), FIRST_FOUR },
	{ UNQUALIFIED, FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_skylake_rules = {
	DRIVER_RULES(.fixed = architectural, .general = skylake, .precise = skylake_precise),
};

static const struct constraint ice_lake[] = {
	{ EVENTS(0x03, 0x0a), FIRST_FOUR },
	{ EVENTS(0x1f, 0x28), FIRST_FOUR },
	{ EVENT(0x32), FIRST_FOUR },
	{ EVENTS(0x48, 0x56), FIRST_FOUR },
	{ EVENTS(0x60, 0x8b), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x4a3), ANY_GENERAL },
	{ EVENT_AND_UMASK(0x10a3), ANY_GENERAL },
	{ EVENT_AND_UMASK(0x14a3), ANY_GENERAL },
	{ EVENT(0xa3), FIRST_FOUR },
	{ EVENTS(0xa8, 0xb0), FIRST_FOUR },
	{ EVENTS(0xb7, 0xbd), FIRST_FOUR },
	{ EVENTS(0xd0, 0xe6), FIRST_FOUR },
	{ EVENTS(0xef, 0xf4), FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_ice_lake_rules = {
	DRIVER_RULES(.fixed = CONSTRAINTS(ARCHITECTURAL, PRECISE_INSTRUCTIONS_AND_SLOTS,
	                                  { PLAIN(0x1c0), ON(FIXED(0)) }),
	             .general = ice_lake,
	             .precise = CONSTRAINTS(PRECISE_ON_FIXED, { EXACTLY(0x1c0), ON(FIXED(0)) }),
	             .all_are_precise = true, .third_level = { .instructions = FIXED(0) },
	             .topdown_metrics = 4),
};

static const struct constraint cove_fixed[] = {
	ARCHITECTURAL,
	REFERENCE_CYCLES,
	PRECISE_INSTRUCTIONS_AND_SLOTS,
	{ 0 },
};

#define COVE \
	.fixed = cove_fixed, .all_are_precise = true, .topdown_metrics = 8, \
	.third_level = { .instructions = FIXED(0), .others = BIT(0) }

static const struct constraint golden_cove[] = {
	{ EVENT(0x2e), ANY_GENERAL },           { EVENT(0x3c), ANY_GENERAL },
	{ EVENTS(0x01, 0x8f), FIRST_FOUR },     { EVENT_AND_UMASK(0x1a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x2a3), FIRST_FOUR }, { EVENT_AND_UMASK(0x8a3), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x4a4), ON(BIT(0)) }, { EVENT_AND_UMASK(0x8a4), ON(BIT(0)) },
	{ EVENT_AND_UMASK(0x2cd), ON(BIT(0)) }, { EVENT(0xce), ON(BIT(0)) },
	{ EVENTS(0xd0, 0xdf), FIRST_FOUR },     { 0 },
};

const struct driver_rules intel_golden_cove_rules = {
	DRIVER_RULES(COVE, .general = golden_cove,
	             .precise = CONSTRAINTS(PRECISE_ON_FIXED,
	                                    { UNQUALIFIED_EVENT(0xc0), ON(BITS(1, 7)) },
	                                    { EXACTLY(0x1cd), ON(BITS(1, 7)) })),
};

static const struct constraint lion_cove[] = {
	{ EVENT(0x20), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x12a), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x12b), FIRST_FOUR },
	{ EVENT_AND_UMASK(0x148), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x175), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x8a3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0xca3), ON(BIT(2)) },
	{ EVENT_AND_UMASK(0x4a4), ON(BIT(0)) },
	{ EVENT_AND_UMASK(0x8a4), ON(BIT(0)) },
	{ EVENT_AND_UMASK(0x10a4), ON(BIT(3)) },
	{ EVENT_AND_UMASK(0x1b1), ON(BIT(3)) },
	{ EVENT_AND_UMASK(0x1cd), ON(BITS(2, 9)) },
	{ EVENT_AND_UMASK(0x2cd), FIRST_TWO },
	{ EVENT_AND_UMASK(0x87d0), ANY_GENERAL },
	{ EVENTS(0xd0, 0xdf), FIRST_FOUR },
	{ EVENT_AND_UMASK(0xe0), FIRST_FOUR },
	{ 0 },
};

const struct driver_rules intel_lion_cove_rules = {
	DRIVER_RULES(COVE, .general = lion_cove,
	             .precise = CONSTRAINTS(PRECISE_ON_FIXED, { EXACTLY(0x12a), ON(BIT(0)) },
	                                    { EXACTLY(0x12b), ON(BIT(0)) })),
};

const struct driver_rules intel_silvermont_rules = {
	DRIVER_RULES(.fixed = architectural, .lacks_third_level = true,
	             .precise = CONSTRAINTS({ EXACTLY(BY_INSTRUCTIONS), ON(BIT(0)) },
	                                    { UNQUALIFIED, ON(BIT(0)) })),
};

const struct driver_rules intel_goldmont_rules = {
	DRIVER_RULES(.fixed = architectural, .precise = CONSTRAINTS({ UNQUALIFIED, ON(BIT(0)) })),
};

const struct driver_rules intel_goldmont_plus_rules = {
	DRIVER_RULES(.fixed = architectural, .all_are_precise = true,
	             .third_level = { .instructions = BIT(0),
	                              .others = BIT(0),
	                              .is_forced = true,
	                              .reserves_no_register = true }),
};

#define TREMONT \
	.all_are_precise = true, \
	.third_level = { .instructions = FIXED(0) | BIT(0), .others = BIT(0), .is_forced = true }
#define CRESTMONT \
	.all_are_precise = true, .precise = gracemont_precise, \
	.third_level = { .instructions = FIXED(0) | BITS(0, 1), .others = BITS(0, 1) }

static const struct constraint gracemont_fixed[] = { ARCHITECTURAL, REFERENCE_CYCLES, { 0 } };
static const struct constraint gracemont_precise[] = {
	{ EXACTLY(0x5d0), FIRST_TWO },
	{ EXACTLY(0x6d0), ON(BITS(0, 5)) },
	{ 0 },
};

const struct driver_rules intel_tremont_rules = { DRIVER_RULES(TREMONT, .fixed = architectural) };
const struct driver_rules intel_gracemont_rules = {
	DRIVER_RULES(TREMONT, .fixed = gracemont_fixed, .precise = gracemont_precise),
};
const struct driver_rules intel_crestmont_rules = {
	DRIVER_RULES(CRESTMONT, .fixed = gracemont_fixed),
};
const struct driver_rules intel_skymont_rules = {
	DRIVER_RULES(CRESTMONT,
	             .fixed = CONSTRAINTS(
			     ARCHITECTURAL, REFERENCE_CYCLES, { PLAIN(0x73), ON(FIXED(4)) },
			     { PLAIN(0x19c), ON(FIXED(5)) }, { PLAIN(0x2c2), ON(FIXED(6)) }),
	             .fixed_counters = BITS(0, 2) | BITS(4, 6)),
};
