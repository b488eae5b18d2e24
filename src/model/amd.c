/* AMD Zen. The facts are those of arch/x86/events/amd in Linux. */
#include "model/family.h"
#include "model/x86_meters.h"

static const struct family_part core_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 7) | BITS(32, 35) }, { "umask", 0, BITS(8, 15) },
	                   { "edge", 0, BIT(18) }, { "inv", 0, BIT(23) },
	                   { "cmask", 0, BITS(24, 31) }),
};

static const struct family_part precise_part = {
	.cpu_flag = "ibs",
	.refusals =
		REFUSALS({ .reason = "AMD samples precisely through IBS, which takes only cycles "
	                             "(0x76) and retired operations (0xc1)",
	                   .precise_from = 1,
	                   .unless = { { UINT64_MAX, 0x76 }, { UINT64_MAX, 0xc1 } } }),
};

#define ZEN_GENERIC \
	GENERIC(CPU_CYCLES) = 0x76, GENERIC(INSTRUCTIONS) = 0xc0, \
	GENERIC(CACHE_REFERENCES) = 0xff60, GENERIC(CACHE_MISSES) = 0x964, \
	GENERIC(BRANCH_INSTRUCTIONS) = 0xc2, GENERIC(BRANCH_MISSES) = 0xc3

static const struct generic_table zen1_generic = {
	ZEN_GENERIC,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0x287,
	GENERIC(STALLED_CYCLES_BACKEND) = 0x187,
};

static const struct generic_table zen2_generic = {
	ZEN_GENERIC,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0xa9,
};

static const struct generic_table zen4_generic = {
	ZEN_GENERIC,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0xa9,
	GENERIC(REF_CPU_CYCLES) = 0x100000120,
};

static const struct cache_table zen_cache = {
	CACHE(L1D, READ) = { 0x40, 0xc860 },  CACHE(L1D, PREFETCH) = { 0xff5a, 0 },
	CACHE(L1I, READ) = { 0x80, 0x81 },    CACHE(DTLB, READ) = { 0xff45, 0xf045 },
	CACHE(ITLB, READ) = { 0x84, 0xff85 }, CACHE(BPU, READ) = { 0xc2, 0xc3 },
};

#define AMD_CORE(name_) \
	.name = (name_), .pmu_name = "cpu", .pmu_type = PERF_TYPE_RAW, \
	.parts = PARTS(&core_part, &precise_part), .cache_line_size = 64, \
	.control_bits = X86_CONTROL_BITS

#define ZEN(name_, generic) \
	AMD_CORE(name_), .general_counters = 6, .general_counters_smt_off = 6, \
			 .generic_events = &(generic), .cache_events = &zen_cache, \
			 .publishes_generic_events = true, .rules = &amd_core_rules

static const struct cpu_family zen1 = { ZEN("Zen 1", zen1_generic) };
static const struct cpu_family zen2 = { ZEN("Zen 2", zen2_generic) };
static const struct cpu_family zen3 = { ZEN("Zen 3", zen2_generic), .hides_hitm = true };
static const struct cpu_family zen4 = { ZEN("Zen 4", zen4_generic) };
static const struct cpu_family zen5 = { ZEN("Zen 5", zen4_generic) };
static const struct cpu_family other_x86 = { AMD_CORE("this x86 CPU") };

static const struct pmu_format zen1_l3[] = {
	{ "event", 0, BITS(0, 7) },
	{ "umask", 0, BITS(8, 15) },
	{ "slicemask", 0, BITS(48, 51) },
	{ "threadmask", 0, BITS(56, 63) },
	{ 0 },
};

static const struct pmu_format zen3_l3[] = {
	{ "event", 0, BITS(0, 7) },        { "umask", 0, BITS(8, 15) },
	{ "coreid", 0, BITS(42, 44) },     { "enallslices", 0, BIT(46) },
	{ "enallcores", 0, BIT(47) },      { "sliceid", 0, BITS(48, 50) },
	{ "threadmask", 0, BITS(56, 57) }, { 0 },
};

static const struct pmu_format zen1_fabric[] = {
	{ "event", 0, BITS(0, 7) | BITS(32, 35) | BITS(59, 60) },
	{ "umask", 0, BITS(8, 15) },
	{ 0 },
};

static const struct pmu_format zen1_fetch[] = { { "rand_en", 0, BIT(57) }, { 0 } };
static const struct pmu_format zen1_operation[] = { { "cnt_ctl", 0, BIT(19) }, { 0 } };

#define UNIT(name_, counters_, formats_) \
	{ \
		.name = (name_), .formats = (formats_), .always_present = true, \
		.rules = &amd_unit_rules, .counters = (counters_) \
	}
#define SAMPLER(name_, formats_) \
	{ \
		.name = (name_), .formats = (formats_), .always_present = true, \
		.counts_tasks = true \
	}

static const struct family_unit zen1_units[] = {
	UNIT("amd_l3", 6, zen1_l3),
	UNIT("amd_df", 4, zen1_fabric),
	SAMPLER("ibs_fetch", zen1_fetch),
	SAMPLER("ibs_op", zen1_operation),
	{ 0 },
};

static const struct family_unit zen3_units[] = {
	UNIT("amd_l3", 6, zen3_l3),
	UNIT("amd_df", 4, zen1_fabric),
	SAMPLER("ibs_fetch", zen1_fetch),
	SAMPLER("ibs_op", zen1_operation),
	{ 0 },
};

static const struct family_unit zen4_units[] = {
	UNIT("amd_l3", 6, zen3_l3),
	UNIT("amd_df", 16,
	     FORMATS({ "event", 0, BITS(0, 7) | BITS(32, 37) },
	             { "umask", 0, BITS(8, 15) | BITS(24, 27) })),
	UNIT("amd_umc", 4, FORMATS({ "event", 0, BITS(0, 7) }, { "rdwrmask", 0, BITS(8, 9) })),
	SAMPLER("ibs_fetch", FORMATS({ "rand_en", 0, BIT(57) }, { "l3missonly", 0, BIT(59) })),
	SAMPLER("ibs_op", FORMATS({ "cnt_ctl", 0, BIT(19) }, { "l3missonly", 0, BIT(16) })),
	{ 0 },
};

const struct known_cpu amd_cpus[] = {
	{ "amdzen1", "AuthenticAMD-23-[12]?[[:xdigit:]]", "AuthenticAMD-23-1-2", .cores = { &zen1 },
	  .units = zen1_units, .meters = zen_meters },
	{ "amdzen2", "AuthenticAMD-23-.+", "AuthenticAMD-23-31-0", .cores = { &zen2 },
	  .units = zen1_units, .meters = zen_meters },
	{ "amdzen3", "AuthenticAMD-25-[2345]?[[:xdigit:]]", "AuthenticAMD-25-1-1",
	  .cores = { &zen3 }, .units = zen3_units, .meters = zen_meters },
	{ "amdzen4", "AuthenticAMD-25-.+", "AuthenticAMD-25-11-1", .cores = { &zen4 },
	  .units = zen4_units, .meters = zen_meters },
	{ "amdzen5", "AuthenticAMD-26-.+", "AuthenticAMD-26-2-1", .cores = { &zen5 },
	  .units = zen4_units, .meters = zen_meters },
	/* Every other x86 vendor's event select register has these fields too. */
	{ .cores = { &other_x86 } },
	{ 0 },
};
