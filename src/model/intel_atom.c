/* Intel's small cores, from Bonnell on. */
#include "model/intel.h"

const struct cpu_family intel_bonnell = {
	INTEL_CPU("Bonnell"),
	COUNTERS(2, 2, 3),
	.parts = PARTS(&intel_select, &intel_any_thread),
	.generic_events = &intel_generic,
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS },
	.rules = &intel_silvermont_rules,
};

#define SILVERMONT_PARTS &intel_select, &intel_any_thread, &intel_offcore
#define OFFCORE_PAIR(first_bits, second_bits) \
	OFFCORE(0x1b7, first_bits), OFFCORE(0x2b7, second_bits)

static const struct family_part silvermont_slots = {
	.aliases = ALIASES(TOTAL_SLOTS("event=0x3c", 2), FETCH_BUBBLES("event=0xca,umask=0x50", 2),
	                   SLOTS_ISSUED("event=0xc2,umask=0x10"),
	                   SLOTS_RETIRED("event=0xc2,umask=0x10")),
};

const struct cpu_family intel_silvermont = {
	INTEL_CPU("Silvermont"),
	COUNTERS(2, 2, 3),
	.parts = PARTS(SILVERMONT_PARTS, &silvermont_slots),
	.generic_events = &intel_generic,
	.extra_registers = EXTRA_REGISTERS(OFFCORE_PAIR(0x768005ffff, 0x368005ffff)),
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS },
	.rules = &intel_silvermont_rules,
};

const struct cpu_family intel_knights_landing = {
	INTEL_CPU("Knights Landing"),
	COUNTERS(2, 2, 3),
	.parts = PARTS(SILVERMONT_PARTS),
	.generic_events = &intel_generic,
	.extra_registers = EXTRA_REGISTERS(OFFCORE_PAIR(0x799ffbb6e7, 0x399ffbffe7)),
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS },
	.rules = &intel_silvermont_rules,
};

#define GOLDMONT(name_, width) \
	INTEL_CPU(name_), COUNTERS(4, 4, 3), \
		.generic_events = &intel_generic, \
		.extra_registers = EXTRA_REGISTERS(OFFCORE_PAIR(0x760005ffbf, 0x360005ffbf)), \
		.parts = PARTS( \
			SILVERMONT_PARTS, \
			&(const struct family_part){ \
				.aliases = ALIASES(TOTAL_SLOTS("event=0x3c", width), \
	                                           FETCH_BUBBLES("event=0x9c", 1), \
	                                           RECOVERY_BUBBLES("event=0xca,umask=0x02", 1), \
	                                           SLOTS_ISSUED("event=0x0e"), \
	                                           SLOTS_RETIRED("event=0xc2")) })

#define GOLDMONT_PLUS_CACHE(instruction_tlb_loads) \
	{ \
		CACHE(L1D, READ) = { 0x81d0, 0 }, CACHE(L1D, WRITE) = { 0x82d0, 0 }, \
			   CACHE(L1I, READ) = { 0x380, 0x280 }, \
			   CACHE(LL, READ) = { 0x1b7, 0x1b7 }, \
			   CACHE(LL, WRITE) = { 0x1b7, 0x1b7 }, \
			   CACHE(DTLB, READ) = { 0x81d0, 0xe08 }, \
			   CACHE(DTLB, WRITE) = { 0x82d0, 0xe49 }, \
			   CACHE(ITLB, READ) = { instruction_tlb_loads, 0x481 }, \
			   CACHE(BPU, READ) = { \
				   0xc4, \
				   0xc5 \
			   } \
	}

static const struct cache_table goldmont_plus_cache = GOLDMONT_PLUS_CACHE(0xc0);
static const struct cache_table tremont_cache = GOLDMONT_PLUS_CACHE(0);

static const struct cache_table goldmont_plus_offcore = {
	CACHE(LL, READ) = { 0x10001, 0x3600000001 },
	CACHE(LL, WRITE) = { 0x10002, 0x3600000002 },
};

static const struct cache_table tremont_offcore = {
	CACHE(LL, READ) = { 0x10001, 0x3f04000001 },
	CACHE(LL, WRITE) = { 0x10002, 0x3f04000002 },
};

const struct cpu_family intel_goldmont = {
	GOLDMONT("Goldmont", 3),
	.rules = &intel_goldmont_rules,
};
const struct cpu_family intel_goldmont_plus = {
	GOLDMONT("Goldmont Plus", 4),
	.cache_events = &goldmont_plus_cache,
	.cache_extras = &goldmont_plus_offcore,
	.rules = &intel_goldmont_plus_rules,
};

#define TOPDOWN(retiring, bad_speculation, frontend, backend) \
	{ \
		.aliases = ALIASES(RETIRING(retiring), BAD_SPECULATION(bad_speculation), \
		                   FRONTEND_BOUND(frontend), BACKEND_BOUND(backend)) \
	}

static const struct family_part tremont_topdown =
	TOPDOWN("event=0xc2,umask=0x0", "event=0x73,umask=0x6", "event=0x71,umask=0x0",
                "event=0x74,umask=0x0");
static const struct family_part crestmont_topdown =
	TOPDOWN("event=0x72,umask=0x0", "event=0x73,umask=0x0", "event=0x71,umask=0x0",
                "event=0x74,umask=0x0");
static const struct family_part hybrid_topdown =
	TOPDOWN("event=0xc2,umask=0x0", "event=0x73,umask=0x0", "event=0x71,umask=0x0",
                "event=0x74,umask=0x0");
static const struct family_part skymont_topdown =
	TOPDOWN("event=0xc2,umask=0x02", "event=0x73,umask=0x0", "event=0x9c,umask=0x01",
                "event=0xa4,umask=0x02");

const struct cpu_family intel_tremont = {
	INTEL_CPU("Tremont"),
	COUNTERS(4, 4, 3),
	.parts = PARTS(&intel_select, &intel_offcore, &tremont_topdown),
	.generic_events = &intel_generic,
	.cache_events = &tremont_cache,
	.cache_extras = &tremont_offcore,
	.extra_registers = EXTRA_REGISTERS(OFFCORE_PAIR(0x800ff0ffffff9fff, 0xff0ffffff9fff)),
	.rules = &intel_tremont_rules,
};

static const struct family_part memory = {
	.aliases = ALIASES(MEMORY_LOADS("event=0xd0,umask=0x5,ldlat=3"),
	                   MEMORY_STORES("event=0xd0,umask=0x6")),
};

static const struct family_part snoop = { .formats = FORMATS({ "snoop_rsp", 1, UINT64_MAX }) };

static const struct extra_register gracemont_registers[] = {
	OFFCORE_PAIR(0x3fffffffff, 0x3fffffffff),
	LOAD_LATENCY(0x5d0),
	{ 0 },
};

static const struct extra_register crestmont_registers[] = {
	OFFCORE_PAIR(0x800ff3ffffffffff, 0xff3ffffffffff),
	LOAD_LATENCY(0x5d0),
	{ "snoop response", "snoop_rsp", UINT64_MAX, 0x127, EXTRA_FIRST_SNOOP },
	{ "snoop response", "snoop_rsp", UINT64_MAX, 0x227, EXTRA_SECOND_SNOOP },
	{ 0 },
};

#define MONT(registers, ...) \
	.generic_events = &intel_recent_generic, .cache_events = &tremont_cache, \
	.cache_extras = &tremont_offcore, .extra_registers = (registers), \
	.parts = PARTS(__VA_ARGS__, &intel_offcore, &intel_load_latency, &memory, \
	               &intel_precise_period)

const struct cpu_family intel_gracemont = {
	INTEL_CPU("Gracemont"),
	COUNTERS(6, 6, 3),
	MONT(gracemont_registers, &intel_select, &tremont_topdown),
	.shares_most_precise_counter = true,
	.rules = &intel_gracemont_rules,
};

const struct cpu_family intel_hybrid_gracemont = {
	INTEL_SMALL_CORE("Gracemont"),
	COUNTERS(6, 6, 3),
	MONT(gracemont_registers, &intel_select, &hybrid_topdown),
	.shares_most_precise_counter = true,
	.rules = &intel_gracemont_rules,
};

const struct cpu_family intel_crestmont = {
	INTEL_CPU("Crestmont"),
	COUNTERS(8, 8, 3),
	MONT(crestmont_registers, &intel_select, &snoop, &crestmont_topdown),
	.rules = &intel_crestmont_rules,
};

const struct cpu_family intel_hybrid_crestmont = {
	INTEL_SMALL_CORE("Crestmont"),
	COUNTERS(8, 8, 3),
	MONT(crestmont_registers, &intel_select, &snoop, &hybrid_topdown),
	.rules = &intel_crestmont_rules,
};

const struct cpu_family intel_skymont = {
	INTEL_SMALL_CORE("Skymont"),
	COUNTERS(8, 8, 6),
	MONT(crestmont_registers, &intel_wide_select, &snoop, &skymont_topdown),
	.rules = &intel_skymont_rules,
};
