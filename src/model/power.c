/* IBM POWER. The facts are those of arch/powerpc/perf in Linux. */
#include "model/power_rules.h"

#define KERNEL_BITS BITS(60, 63) /* EBB, BHRB and the history's filter. */
#define SAMPLE_MODE(mode) \
	{ \
		BITS(24, 28), UINT64_C(mode) << 24 \
	}
#define RESERVED_SAMPLE_MODE(mode) \
	{ \
		.reason = "sample_mode " #mode " is reserved", .when = SAMPLE_MODE(mode) \
	}

#define COUNTER_RULES(ignored_bits) \
	{ .reason = "the code names a counter above PMC6", .when = { COUNTER_FIELD, 0x70000 } }, \
		{ .reason = "the code names a counter above PMC6", .any_of = { BIT(19) } }, \
		{ .reason = "PMC5 counts only 0x500fa", \
		  .when = { COUNTER_FIELD, 0x50000 }, \
		  .unless = { { ~(uint64_t)(ignored_bits), 0x500fa } } }, \
	{ \
		.reason = "PMC6 counts only 0x600f4", .when = { COUNTER_FIELD, 0x60000 }, \
		.unless = { \
			{ ~(uint64_t)(ignored_bits), 0x600f4 } \
		} \
	}

#define POWER_CORE(name_, rules_) \
	.name = (name_), .pmu_name = "cpu", .pmu_type = PERF_TYPE_RAW, .general_counters = 4, \
	.general_counters_smt_off = 4, .fixed_counters = 2, .cache_line_size = 128, \
	.publishes_generic_events = true, .rules = &(rules_)

static const struct family_part power7_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 19) }),
	.refusals = REFUSALS(COUNTER_RULES(0)),
};

static const struct generic_table power7_generic = {
	GENERIC(CPU_CYCLES) = 0x1e,
	GENERIC(INSTRUCTIONS) = 0x2,
	GENERIC(CACHE_REFERENCES) = 0xc880,
	GENERIC(CACHE_MISSES) = 0x400f0,
	GENERIC(BRANCH_INSTRUCTIONS) = 0x10068,
	GENERIC(BRANCH_MISSES) = 0x400f6,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0x100f8,
	GENERIC(STALLED_CYCLES_BACKEND) = 0x4000a,
};

static const struct cache_table power7_cache = {
	CACHE(L1D, READ) = { 0xc880, 0x400f0 },  CACHE(L1D, WRITE) = { 0, 0x300f0 },
	CACHE(L1D, PREFETCH) = { 0xd8b8, 0 },    CACHE(L1I, READ) = { 0, 0x200fc },
	CACHE(L1I, PREFETCH) = { 0x408a, 0 },    CACHE(LL, READ) = { 0x16080, 0x26080 },
	CACHE(LL, WRITE) = { 0x16082, 0x26082 }, CACHE(DTLB, READ) = { 0, 0x300fc },
	CACHE(ITLB, READ) = { 0, 0x400fc },      CACHE(BPU, READ) = { 0x10068, 0x400f6 },
};

static const struct cpu_family power7 = {
	POWER_CORE("POWER7", power7_rules),
	.parts = PARTS(&power7_part),
	.generic_events = &power7_generic,
	.cache_events = &power7_cache,
};

/* From POWER8 on. */
static const struct family_part isa207_part = {
	.formats = FORMATS({ "pmcxsel", 0, BITS(0, 7) }, { "mark", 0, BIT(8) },
	                   { "unit", 0, BITS(12, 15) }, { "pmc", 0, COUNTER_FIELD },
	                   { "sample_mode", 0, BITS(24, 28) }, { "thresh_sel", 0, BITS(29, 31) },
	                   { "thresh_stop", 0, BITS(32, 35) }, { "thresh_start", 0, BITS(36, 39) }),
	.refusals =
		REFUSALS(COUNTER_RULES(KERNEL_BITS),
	                 { .reason = "an event-based branch (bit 63) must name its counter",
	                   .when = { EVENT_BRANCH | COUNTER_FIELD, EVENT_BRANCH } },
	                 { .reason = "branch history (bit 62) needs an event-based branch (bit 63)",
	                   .when = { EVENT_BRANCH | BRANCH_HISTORY, BRANCH_HISTORY } }),
};

static const char bad_threshold[] =
	"thresh_cmp has an exponent (bits 7-9), so it needs bit 5 or 6 of its mantissa";
static const char bad_cache_select[] = "units 6 to 9 cannot take bits 0-2 of cache_sel";
static const char any_marked_group[] = "POWER8 has no event for loads or stores alone: this is "
				       "PM_MRK_GRP_CMPL, which marks instructions of every kind";

static const struct family_part power8_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 49) }, { "combine", 0, BIT(11) },
	                   { "cache_sel", 0, BITS(20, 23) }, { "thresh_cmp", 0, BITS(40, 49) }),
	.aliases = ALIASES(
		ALIAS("mem_access", "event=0x10401e0", "Loads and stores, marked at random"),
		{ .name = "mem-loads",
	          .terms = "event=0x40130",
	          .description = "Stands in for sampled loads",
	          .approximation = any_marked_group },
		{ .name = "mem-stores",
	          .terms = "event=0x40130",
	          .description = "Stands in for sampled stores",
	          .approximation = any_marked_group }),
	.refusals = REFUSALS({ .reason = "POWER8 codes have no bits 9, 10 or 50-59",
	                       .any_of = { BITS(9, 10) | BITS(50, 59) } },
	                     { .reason = bad_cache_select,
	                       .when = { 0xe000, 0x6000 },
	                       .any_of = { BITS(20, 22) } },
	                     { .reason = bad_cache_select,
	                       .when = { 0xe000, 0x8000 },
	                       .any_of = { BITS(20, 22) } },
	                     /* The two fabric match events use no threshold. */
	                     { .reason = bad_threshold,
	                       .when = { BITS(45, 46), 0 },
	                       .any_of = { BITS(47, 49) },
	                       .unless = { { 0xff0fe, 0x30056 }, { 0xff0fe, 0x4f052 } } }),
};

static const struct generic_table power8_generic = {
	GENERIC(CPU_CYCLES) = 0x1e,
	GENERIC(INSTRUCTIONS) = 0x2,
	GENERIC(CACHE_REFERENCES) = 0x100ee,
	GENERIC(CACHE_MISSES) = 0x3e054,
	GENERIC(BRANCH_INSTRUCTIONS) = 0x10068,
	GENERIC(BRANCH_MISSES) = 0x400f6,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0x100f8,
	GENERIC(STALLED_CYCLES_BACKEND) = 0x4000a,
};

static const struct cache_table power8_cache = {
	CACHE(L1D, READ) = { 0x100ee, 0x3e054 }, CACHE(L1D, WRITE) = { 0, 0x300f0 },
	CACHE(L1D, PREFETCH) = { 0xd8b8, 0 },    CACHE(L1I, READ) = { 0x4080, 0x200fd },
	CACHE(L1I, WRITE) = { 0x408c, 0 },       CACHE(L1I, PREFETCH) = { 0x408e, 0 },
	CACHE(LL, READ) = { 0x4c042, 0x300fe },  CACHE(LL, WRITE) = { 0x17080, 0x17082 },
	CACHE(LL, PREFETCH) = { 0x4e052, 0 },    CACHE(DTLB, READ) = { 0, 0x300fc },
	CACHE(ITLB, READ) = { 0, 0x400fc },      CACHE(BPU, READ) = { 0x10068, 0x400f6 },
};

static const struct cpu_family power8 = {
	POWER_CORE("POWER8", power8_rules), .parts = PARTS(&power8_part, &isa207_part),
	.generic_events = &power8_generic,  .cache_events = &power8_cache,
	.publishes_cache_events = true,     .sier = SIER_POWER8,
};

/* From POWER9 on. */
static const struct family_part isa300_part = {
	.formats = FORMATS({ "combine", 0, BITS(10, 11) }),
	.refusals = REFUSALS(
		{ .reason = "a sample_mode with both low bits set is reserved",
	          .when = { BITS(24, 25), BITS(24, 25) } },
		RESERVED_SAMPLE_MODE(0x5), RESERVED_SAMPLE_MODE(0x9), RESERVED_SAMPLE_MODE(0xd),
		RESERVED_SAMPLE_MODE(0x19), RESERVED_SAMPLE_MODE(0x1a), RESERVED_SAMPLE_MODE(0x1d),
		RESERVED_SAMPLE_MODE(0x1e),
		{ .reason = "thresh_stop 0xf is reserved", .when = { BITS(32, 35), BITS(32, 35) } },
		{ .reason = "thresh_start 0xf is reserved",
	          .when = { BITS(36, 39), BITS(36, 39) } }),
};

static const struct family_part power9_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 51) }, { "cache_sel", 0, BITS(20, 23) },
	                   { "thresh_cmp", 0, BITS(40, 49) }, { "sdar_mode", 0, BITS(50, 51) }),
	.aliases = ALIASES(ALIAS("mem-loads", "event=0x34340401e0", "Loads, marked at random"),
	                   ALIAS("mem-stores", "event=0x343c0401e0", "Stores, marked at random")),
	.refusals = REFUSALS({ .reason = "POWER9 codes have no bits 9 or 52-59",
	                       .any_of = { BIT(9) | BITS(52, 59) } },
	                     { .reason = bad_threshold,
	                       .when = { BITS(45, 46), 0 },
	                       .any_of = { BITS(47, 49), BITS(29, 31) } },
	                     RESERVED_SAMPLE_MODE(0xc)),
};

static const struct generic_table power9_generic = {
	GENERIC(CPU_CYCLES) = 0x1e,
	GENERIC(INSTRUCTIONS) = 0x2,
	GENERIC(CACHE_REFERENCES) = 0x100fc,
	GENERIC(CACHE_MISSES) = 0x2c04e,
	GENERIC(BRANCH_INSTRUCTIONS) = 0x4d05e,
	GENERIC(BRANCH_MISSES) = 0x400f6,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0x100f8,
	GENERIC(STALLED_CYCLES_BACKEND) = 0x1e054,
};

static const struct cache_table power9_cache = {
	CACHE(L1D, READ) = { 0x100fc, 0x2c04e }, CACHE(L1D, WRITE) = { 0, 0x300f0 },
	CACHE(L1D, PREFETCH) = { 0x20054, 0 },   CACHE(L1I, READ) = { 0x4080, 0x200fd },
	CACHE(L1I, WRITE) = { 0x408c, 0 },       CACHE(L1I, PREFETCH) = { 0x488c, 0 },
	CACHE(LL, READ) = { 0x4c042, 0x300fe },  CACHE(LL, PREFETCH) = { 0x4e052, 0 },
	CACHE(DTLB, READ) = { 0, 0x300fc },      CACHE(ITLB, READ) = { 0, 0x400fc },
	CACHE(BPU, READ) = { 0x4d05e, 0x400f6 },
};

#define POWER9 \
	POWER_CORE("POWER9", power9_rules), \
		.parts = PARTS(&power9_part, &isa207_part, &isa300_part), \
		.generic_events = &power9_generic, .cache_events = &power9_cache, \
		.publishes_cache_events = true, .sier = SIER_POWER8

static const struct cpu_family power9 = { POWER9 };

static const struct cpu_family power9_dd21 = {
	POWER9,
	.faulty_codes = (const uint64_t[]){ 0x10134, 0x1f056, 0x100f4, 0x20112, 0x2d024, 0x3405e,
	                                    0x3e15c, 0x3f056, 0x3006c, 0x4e014, 0x4003c, 0 },
};

static const struct cpu_family power9_dd22 = {
	POWER9,
	.faulty_codes = (const uint64_t[]){ 0x1c058, 0x1c05a, 0x1c05c, 0x1d15c, 0x2c056, 0x2c05a,
	                                    0x2d152, 0x2d156, 0x2d15e, 0x3c056, 0x3d152, 0x3d156,
	                                    0x4003c, 0x4c056, 0x4c05a, 0x4c15e, 0 },
};

static const struct family_part power10_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 59) }, { "radix_scope", 0, BIT(9) },
	                   { "cache_sel", 0, BITS(20, 21) }, { "sdar_mode", 0, BITS(22, 23) },
	                   { "l2l3_sel", 0, BITS(40, 44) }, { "src_sel", 0, BITS(45, 46) },
	                   { "invert_bit", 0, BIT(47) }, { "src_mask", 0, BITS(48, 53) },
	                   { "src_match", 0, BITS(54, 59) }, { "thresh_cmp", 1, BITS(0, 17) }),
	.aliases = ALIASES(ALIAS("mem-loads", "event=0x35340401e0", "Loads, marked at random"),
	                   ALIAS("mem-stores", "event=0x353c0401e0", "Stores, marked at random")),
	.refusals = REFUSALS(RESERVED_SAMPLE_MODE(0x10)),
};

#define POWER10_GENERIC \
	GENERIC(CPU_CYCLES) = 0x600f4, GENERIC(INSTRUCTIONS) = 0x500fa, \
	GENERIC(CACHE_REFERENCES) = 0x100fc

#define POWER10_CACHE \
	CACHE(L1D, READ) = { 0x100fc, 0x3e054 }, CACHE(L1D, WRITE) = { 0, 0x300f0 }, \
		   CACHE(L1D, PREFETCH) = { 0x1002c, 0 }, CACHE(L1I, READ) = { 0x4080, 0x200fc }, \
		   CACHE(L1I, WRITE) = { 0x3f00000001c040, 0 }, \
		   CACHE(L1I, PREFETCH) = { 0x40a0, 0 }, \
		   CACHE(LL, READ) = { 0x1340000001c040, 0x300fe }, \
		   CACHE(DTLB, READ) = { 0, 0x300fc }, CACHE(ITLB, READ) = { 0, 0x400fc }, \
		   CACHE(BPU, READ) = { 0x4d05e, 0x400f6 }

#define POWER10 \
	POWER_CORE("POWER10", power10_rules), \
		.parts = PARTS(&power10_part, &isa207_part, &isa300_part), \
		.publishes_cache_events = true, .sier = SIER_POWER10

static const struct cpu_family power10_dd1 = {
	POWER10,
	.generic_events =
		&(const struct generic_table){
			POWER10_GENERIC,
			GENERIC(CACHE_MISSES) = 0x3e054,
			GENERIC(BRANCH_INSTRUCTIONS) = 0x4d05e,
			GENERIC(BRANCH_MISSES) = 0x400f6,
		},
	.cache_events = &(const struct cache_table){ POWER10_CACHE },
};

static const struct cpu_family power10 = {
	POWER10,
	.generic_events =
		&(const struct generic_table){
			POWER10_GENERIC,
			GENERIC(CACHE_MISSES) = 0x400f0,
			GENERIC(BRANCH_INSTRUCTIONS) = 0x2f04a,
			GENERIC(BRANCH_MISSES) = 0x3e098,
		},
	.cache_events =
		&(const struct cache_table){
			POWER10_CACHE,
			CACHE(LL, WRITE) = { 0x10000046080, 0x26880 },
			CACHE(LL, PREFETCH) = { 0x100000016080, 0 },
		},
};

static const struct family_part whole_code_part = {
	.formats = FORMATS({ "event", 0, UINT64_MAX }),
};

static const struct cpu_family other_power = {
	.name = "POWER",
	.pmu_name = "cpu",
	.pmu_type = PERF_TYPE_RAW,
	.parts = PARTS(&whole_code_part),
};

/* The POWER9 errata are those of the scale-out chips, which have bit 13 of the id clear. */
const struct known_cpu power_cpus[] = {
	{ "power7", "0x00(3f|4a)....", "0x003f0203", .cores = { &power7 } },
	{ "power8", "0x00(4[bcd]|66)....", "0x004d0200", .cores = { &power8 } },
	{ "power9", "0x004e[014589cd]2.1", "0x004e1201", .cores = { &power9_dd21 } },
	{ "power9", "0x004e[014589cd]2.2", "0x004e1202", .cores = { &power9_dd22 } },
	{ "power9", "0x004e....", "0x004e1203", .cores = { &power9 } },
	{ "power10", "0x0080.1..", "0x00800100", .cores = { &power10_dd1 } },
	{ "power10", "0x008[02]....", "0x00800200", .cores = { &power10 } },
	{ .cores = { &other_power } },
	{ 0 },
};
