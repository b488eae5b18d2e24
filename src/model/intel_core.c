/* Intel's large cores, from Nehalem on. */
#include "model/intel.h"
#include "model/intel_rules.h"

static const struct family_part minimum_period = {
	.refusals = REFUSALS({ .reason = "the period must be at least 32", .period_below = 32 }),
};

static const struct family_part nehalem_memory = {
	.aliases = ALIASES(MEMORY_LOADS("event=0x0b,umask=0x10,ldlat=3")),
};

#define STALLS_GENERIC(branch_misses, backend) \
	(&(const struct generic_table){ INTEL_GENERIC, GENERIC(BRANCH_MISSES) = (branch_misses), \
	                                GENERIC(STALLED_CYCLES_FRONTEND) = 0x180010e, \
	                                GENERIC(STALLED_CYCLES_BACKEND) = (backend), \
	                                GENERIC(REF_CPU_CYCLES) = 0x300 })
#define NEHALEM_PARTS &intel_select, &intel_any_thread, &intel_offcore, &intel_load_latency

const struct cpu_family intel_nehalem = {
	INTEL_CPU("Nehalem"),
	COUNTERS(4, 4, 3),
	.parts = PARTS(NEHALEM_PARTS, &nehalem_memory, &minimum_period),
	/* The driver picks another event for branch misses on chips with an erratum. */
	.generic_events = STALLS_GENERIC(CODE_UNKNOWN, 0x1803fb1),
	.extra_registers = EXTRA_REGISTERS(OFFCORE(0x1b7, 0xffff), LOAD_LATENCY(0x100b)),
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS },
	.rules = &intel_nehalem_rules,
};

const struct cpu_family intel_westmere = {
	INTEL_CPU("Westmere"),
	COUNTERS(4, 4, 3),
	.parts = PARTS(NEHALEM_PARTS, &nehalem_memory),
	.generic_events = STALLS_GENERIC(0xc5, 0x1803fb1),
	.extra_registers = EXTRA_REGISTERS(OFFCORE(0x1b7, 0xffff), OFFCORE(0x1bb, 0xffff),
	                                   LOAD_LATENCY(0x100b)),
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS },
	.rules = &intel_westmere_rules,
};

static const struct family_part slots = {
	.aliases =
		ALIASES(SLOTS_ISSUED("event=0xe,umask=0x1"), SLOTS_RETIRED("event=0xc2,umask=0x2"),
	                FETCH_BUBBLES("event=0x9c,umask=0x1", 1)),
};

/* With SMT, these count for the whole core, and each thread is given half. */
#define SHARED_SLOTS(recovery) \
	{ \
		.smt = SMT_ON, .aliases = ALIASES(TOTAL_SLOTS("event=0x3c,umask=0x0,any=1", 2), \
		                                  RECOVERY_BUBBLES(recovery ",any=1", 2)) \
	}
#define OWN_SLOTS(recovery) \
	{ \
		.smt = SMT_OFF, .aliases = ALIASES(TOTAL_SLOTS("event=0x3c,umask=0x0", 4), \
		                                   RECOVERY_BUBBLES(recovery, 4)) \
	}

static const struct family_part shared_slots = SHARED_SLOTS("event=0xd,umask=0x3,cmask=1");
static const struct family_part own_slots = OWN_SLOTS("event=0xd,umask=0x3,cmask=1");
static const struct family_part skylake_shared_slots = SHARED_SLOTS("event=0xd,umask=0x1,cmask=1");
static const struct family_part skylake_own_slots = OWN_SLOTS("event=0xd,umask=0x1,cmask=1");

static const struct family_part load_and_store_sampling = {
	.aliases = ALIASES(MEMORY_LOADS("event=0xcd,umask=0x1,ldlat=3"),
	                   MEMORY_STORES("event=0xcd,umask=0x2")),
};

#define OFFCORE_AND_LATENCY(valid_bits) \
	OFFCORE(0x1b7, valid_bits), OFFCORE(0x1bb, valid_bits), LOAD_LATENCY(0x1cd)
#define SANDY_BRIDGE_PARTS NEHALEM_PARTS, &slots, &shared_slots, &own_slots
#define BRIDGE(name_, rules_, backend_stalls, most_precise_cycles, offcore_bits) \
	INTEL_CPU(name_), COUNTERS(4, 8, 3), \
		.rules = &(rules_), .parts = PARTS(SANDY_BRIDGE_PARTS, &load_and_store_sampling), \
		.generic_events = STALLS_GENERIC(0xc5, backend_stalls), \
		.extra_registers = EXTRA_REGISTERS(OFFCORE_AND_LATENCY(offcore_bits)), \
		.precise_cycles = { 0, BY_MICRO_OPERATIONS, BY_MICRO_OPERATIONS, \
		                    most_precise_cycles }

const struct cpu_family intel_sandy_bridge = { BRIDGE("Sandy Bridge", intel_sandy_bridge_rules,
	                                              0x18001b1, 0, 0x3f807f8fff) };
const struct cpu_family intel_sandy_bridge_server = {
	BRIDGE("Sandy Bridge", intel_sandy_bridge_rules, 0x18001b1, 0, 0x3fffff8fff),
};
const struct cpu_family intel_ivy_bridge = {
	BRIDGE("Ivy Bridge", intel_ivy_bridge_rules, 0, BY_PRECISE_INSTRUCTIONS, 0x3f807f8fff),
};
const struct cpu_family intel_ivy_bridge_server = {
	BRIDGE("Ivy Bridge", intel_ivy_bridge_rules, 0, BY_PRECISE_INSTRUCTIONS, 0x3fffff8fff),
};

static const struct family_part transactions = {
	.cpu_flag = "rtm",
	.formats = FORMATS({ "in_tx", 0, IN_TRANSACTION }, { "in_tx_cp", 0, CHECKPOINTED }),
	.aliases = ALIASES(ALIAS("tx-start", "event=0xc9,umask=0x1", "Transactions begun"),
	                   ALIAS("tx-commit", "event=0xc9,umask=0x2", "Transactions committed"),
	                   ALIAS("tx-abort", "event=0xc9,umask=0x4", "Transactions aborted"),
	                   ALIAS("tx-conflict", "event=0x54,umask=0x1",
	                         "Aborts over data that another CPU used"),
	                   ALIAS("cycles-t", "event=0x3c,in_tx=1", "Cycles inside transactions"),
	                   ALIAS("cycles-ct", "event=0x3c,in_tx=1,in_tx_cp=1",
	                         "Cycles inside transactions that committed")),
	.refusals = REFUSALS({ .reason = "in_tx and in_tx_cp cannot be combined with any",
	                       .when = { ANY_THREAD, ANY_THREAD },
	                       .any_of = { IN_TRANSACTION | CHECKPOINTED } },
	                     { .reason = "an event with in_tx or in_tx_cp cannot be precise",
	                       .any_of = { IN_TRANSACTION | CHECKPOINTED },
	                       .precise_from = 1 },
	                     { .reason = "in_tx_cp needs a period of at least 0x7fffffff, or none",
	                       .any_of = { CHECKPOINTED },
	                       .period_below = 0x7fffffff,
	                       .frequency_included = true }),
};

static const struct family_part lock_elision = {
	.cpu_flag = "rtm",
	.aliases = ALIASES(ALIAS("el-start", "event=0xc8,umask=0x1", "Lock elisions begun"),
	                   ALIAS("el-commit", "event=0xc8,umask=0x2", "Lock elisions committed"),
	                   ALIAS("el-abort", "event=0xc8,umask=0x4", "Lock elisions aborted"),
	                   ALIAS("el-conflict", "event=0x54,umask=0x1",
	                         "Aborts over data that another CPU used")),
};

static const char too_much_read[] = "Aborts because too much was read";
static const char too_much_written[] = "Aborts because too much was written";

static const struct family_part capacity = {
	.cpu_flag = "rtm",
	.aliases = ALIASES(ALIAS("tx-capacity", "event=0x54,umask=0x2", too_much_written),
	                   ALIAS("el-capacity", "event=0x54,umask=0x2", too_much_written)),
};

static const struct family_part split_capacity = {
	.cpu_flag = "rtm",
	.aliases = ALIASES(ALIAS("tx-capacity-read", "event=0x54,umask=0x80", too_much_read),
	                   ALIAS("tx-capacity-write", "event=0x54,umask=0x2", too_much_written)),
};

static const struct family_part split_elision_capacity = {
	.cpu_flag = "rtm",
	.aliases = ALIASES(ALIAS("el-capacity-read", "event=0x54,umask=0x80", too_much_read),
	                   ALIAS("el-capacity-write", "event=0x54,umask=0x2", too_much_written)),
};

static const struct family_part haswell_memory = {
	.aliases = ALIASES(MEMORY_LOADS("event=0xcd,umask=0x1,ldlat=3"),
	                   MEMORY_STORES("event=0xd0,umask=0x82")),
};

static const struct family_part instruction_period = {
	.refusals =
		REFUSALS({ .reason = "event 0xc0 with umask 0x01 needs a period of at least 128",
	                   .when = { 0xffff, 0x1c0 },
	                   .period_below = 128 }),
};

#define OFFCORE_CACHE \
	CACHE(LL, READ) = { 0x1b7, 0x1b7 }, CACHE(LL, WRITE) = { 0x1b7, 0x1b7 }, \
		  CACHE(NODE, READ) = { 0x1b7, 0x1b7 }, CACHE(NODE, WRITE) = { 0x1b7, 0x1b7 }

static const struct cache_table haswell_cache = {
	CACHE(L1D, READ) = { 0x81d0, 0x151 },   CACHE(L1D, WRITE) = { 0x82d0, 0 },
	CACHE(L1I, READ) = { 0, 0x280 },        CACHE(DTLB, READ) = { 0x81d0, 0x108 },
	CACHE(DTLB, WRITE) = { 0x82d0, 0x149 }, CACHE(ITLB, READ) = { 0x6085, 0x185 },
	CACHE(BPU, READ) = { 0xc4, 0xc5 },      OFFCORE_CACHE,
};

/* The bits of an offcore response. */
#define DEMAND_READ BIT(0)
#define DEMAND_WRITE BIT(1)
#define ANY_RESPONSE BIT(16)
#define HASWELL_LOCAL_DRAM BIT(22)
#define BROADWELL_LOCAL_DRAM BIT(26)
#define REMOTE_DRAM BITS(27, 29)
#define DRAM_SNOOPS BITS(31, 36)
#define OTHER_SNOOP BIT(37)

#define OFFCORE_MASKS(operation, request, local_dram, miss_snoops) \
	CACHE(LL, operation) = { (request) | ANY_RESPONSE, \
		                 (request) | (local_dram) | REMOTE_DRAM | (miss_snoops) }, \
		  CACHE(NODE, operation) = { (request) | (local_dram) | DRAM_SNOOPS, \
		                             (request) | REMOTE_DRAM | DRAM_SNOOPS }

static const struct cache_table haswell_offcore = {
	OFFCORE_MASKS(READ, DEMAND_READ, HASWELL_LOCAL_DRAM, DRAM_SNOOPS | OTHER_SNOOP),
	OFFCORE_MASKS(WRITE, DEMAND_WRITE, HASWELL_LOCAL_DRAM, DRAM_SNOOPS | OTHER_SNOOP),
};

static const struct cache_table broadwell_offcore = {
	OFFCORE_MASKS(READ, DEMAND_READ, BROADWELL_LOCAL_DRAM, DRAM_SNOOPS),
	OFFCORE_MASKS(WRITE, DEMAND_WRITE, BROADWELL_LOCAL_DRAM, DRAM_SNOOPS),
};

#define HASWELL_PARTS \
	SANDY_BRIDGE_PARTS, &haswell_memory, &transactions, &lock_elision, &capacity, \
		&instruction_period
#define HASWELL \
	COUNTERS(4, 8, 3), .generic_events = &intel_generic, .cache_events = &haswell_cache, \
			   .extra_registers = EXTRA_REGISTERS(OFFCORE_AND_LATENCY(0x3fffff8fff)), \
			   .precise_cycles = { 0, BY_MICRO_OPERATIONS, BY_MICRO_OPERATIONS, \
		                               BY_PRECISE_INSTRUCTIONS }

const struct cpu_family intel_haswell = {
	INTEL_CPU("Haswell"),
	HASWELL,
	.parts = PARTS(HASWELL_PARTS, &minimum_period),
	.cache_extras = &haswell_offcore,
	.rules = &intel_haswell_rules,
};

const struct cpu_family intel_broadwell = {
	INTEL_CPU("Broadwell"),          HASWELL,
	.parts = PARTS(HASWELL_PARTS),   .cache_extras = &broadwell_offcore,
	.rules = &intel_broadwell_rules,
};

#define SKYLAKE_CACHE(instruction_tlb_loads) \
	(&(const struct cache_table){ \
		CACHE(L1D, READ) = { 0x81d0, 0x151 }, CACHE(L1D, WRITE) = { 0x82d0, 0 }, \
		CACHE(L1I, READ) = { 0, 0x283 }, CACHE(DTLB, READ) = { 0x81d0, 0xe08 }, \
		CACHE(DTLB, WRITE) = { 0x82d0, 0xe49 }, \
		CACHE(ITLB, READ) = { instruction_tlb_loads, 0xe85 }, \
		CACHE(BPU, READ) = { 0xc4, 0xc5 }, OFFCORE_CACHE })

static const struct cache_table skylake_offcore = {
	CACHE(LL, READ) = { 0x3fc0010001, 0x3ffc020001 },
	CACHE(LL, WRITE) = { 0x3fc0010002, 0x3ffc020002 },
	CACHE(NODE, READ) = { 0x1fc4000001, 0x1ff8000001 },
	CACHE(NODE, WRITE) = { 0x1fc4000002, 0x1ff8000002 },
};

const struct cpu_family intel_skylake = {
	INTEL_CPU("Skylake"),
	COUNTERS(4, 8, 3),
	.parts =
		PARTS(NEHALEM_PARTS, &intel_frontend, &slots, &skylake_shared_slots,
	              &skylake_own_slots, &haswell_memory, &transactions, &lock_elision, &capacity),
	.generic_events = &intel_generic,
	.cache_events = SKYLAKE_CACHE(0x2085),
	.cache_extras = &skylake_offcore,
	.extra_registers =
		EXTRA_REGISTERS(OFFCORE_AND_LATENCY(0x3fffff8fff), FRONTEND(0x1c6, 0x7fff17)),
	.precise_cycles = { 0, BY_INSTRUCTIONS, BY_INSTRUCTIONS, BY_PRECISE_INSTRUCTIONS },
	.rules = &intel_skylake_rules,
};

static const struct family_part topdown = {
	.aliases = ALIASES(
		ALIAS("slots", "event=0x00,umask=0x4", "All pipeline slots"),
		RETIRING("event=0x00,umask=0x80"), BAD_SPECULATION("event=0x00,umask=0x81"),
		FRONTEND_BOUND("event=0x00,umask=0x82"), BACKEND_BOUND("event=0x00,umask=0x83")),
};

#define ICE_LAKE_PARTS &intel_offcore, &intel_load_latency, &intel_frontend, &topdown

const struct cpu_family intel_ice_lake = {
	INTEL_CPU("Ice Lake"),
	COUNTERS(8, 8, 4),
	.parts = PARTS(&intel_select, ICE_LAKE_PARTS, &haswell_memory, &transactions, &lock_elision,
	               &split_capacity, &split_elision_capacity),
	.generic_events = &intel_generic,
	.cache_events = SKYLAKE_CACHE(0),
	.cache_extras = &skylake_offcore,
	.extra_registers =
		EXTRA_REGISTERS(OFFCORE_AND_LATENCY(0x3fffffbfff), FRONTEND(0x1c6, 0x7fff17)),
	.rules = &intel_ice_lake_rules,
};

static const struct family_part topdown_second_level = {
	.aliases = ALIASES(ALIAS("topdown-heavy-ops", "event=0x00,umask=0x84",
	                         "Slots that retired part of a complex instruction"),
	                   ALIAS("topdown-br-mispredict", "event=0x00,umask=0x85",
	                         "Slots lost to mispredicted branches"),
	                   ALIAS("topdown-fetch-lat", "event=0x00,umask=0x86",
	                         "Slots left empty while a fetch was awaited"),
	                   ALIAS("topdown-mem-bound", "event=0x00,umask=0x87",
	                         "Slots blocked by memory accesses")),
};

static const struct family_part load_helper = {
	.aliases = ALIASES(ALIAS("mem-loads-aux", "event=0x03,umask=0x82",
	                         "Leads a group in which mem-loads samples data sources")),
};

static const struct cache_table cove_cache = {
	CACHE(L1D, READ) = { 0x81d0, 0xe124 },  CACHE(L1D, WRITE) = { 0x82d0, 0 },
	CACHE(L1I, READ) = { 0, 0xe424 },       CACHE(LL, READ) = { 0x12a, 0x12a },
	CACHE(LL, WRITE) = { 0x12a, 0x12a },    CACHE(DTLB, READ) = { 0x81d0, 0xe12 },
	CACHE(DTLB, WRITE) = { 0x82d0, 0xe13 }, CACHE(ITLB, READ) = { 0, 0xe11 },
	CACHE(BPU, READ) = { 0x4c4, 0x4c5 },    CACHE(NODE, READ) = { 0x12a, 0x12a },
};

static const struct cache_table cove_offcore = {
	CACHE(LL, READ) = { 0x10001, 0x3fbfc00001 },
	CACHE(LL, WRITE) = { 0x3f3ffc0002, 0x3f3fc00002 },
	CACHE(NODE, READ) = { 0x10c000001, 0x3fb3000001 },
};

#define COVE_REGISTERS(offcore_bits, unknown_branch_bits) \
	OFFCORE(0x12a, offcore_bits), OFFCORE(0x12b, offcore_bits), LOAD_LATENCY(0x1cd), \
		FRONTEND(0x40ad, unknown_branch_bits), FRONTEND(0x4c2, 0x8)

static const struct extra_register golden_cove_registers[] = {
	COVE_REGISTERS(0x3fffffffff, 0x7),
	FRONTEND(0x1c6, 0x7fff1f),
	{ 0 },
};
static const struct extra_register redwood_cove_registers[] = {
	COVE_REGISTERS(0x3fffffffff, 0x7),
	FRONTEND(0x2c6, 0x9),
	FRONTEND(0x3c6, 0x7fff1f),
	{ 0 },
};
static const struct extra_register lion_cove_registers[] = {
	COVE_REGISTERS(0xfffffffffff, 0xf),
	FRONTEND(0x2c6, 0x9),
	FRONTEND(0x3c6, 0x7fff1f),
	{ 0 },
};

#define COVE(registers, ...) \
	.generic_events = &intel_recent_generic, .cache_events = &cove_cache, \
	.cache_extras = &cove_offcore, .extra_registers = (registers), \
	.parts = PARTS(__VA_ARGS__, ICE_LAKE_PARTS, &topdown_second_level, \
	               &load_and_store_sampling, &intel_precise_period)

const struct cpu_family intel_sapphire_rapids = {
	INTEL_CPU("Golden Cove"),
	COUNTERS(8, 8, 4),
	COVE(golden_cove_registers, &intel_select, &load_helper, &transactions, &split_capacity),
	.rules = &intel_golden_cove_rules,
};

const struct cpu_family intel_granite_rapids = {
	INTEL_CPU("Redwood Cove"),
	COUNTERS(8, 8, 4),
	COVE(redwood_cove_registers, &intel_select, &transactions, &split_capacity),
	.rules = &intel_golden_cove_rules,
};

/* Hybrid CPUs are sold with transactions switched off. */
const struct cpu_family intel_golden_cove = {
	INTEL_BIG_CORE("Golden Cove"),
	COUNTERS(8, 8, 4),
	COVE(golden_cove_registers, &intel_select, &load_helper),
	.rules = &intel_golden_cove_rules,
};

const struct cpu_family intel_redwood_cove = {
	INTEL_BIG_CORE("Redwood Cove"),
	COUNTERS(8, 8, 4),
	COVE(redwood_cove_registers, &intel_select),
	.rules = &intel_golden_cove_rules,
};

const struct cpu_family intel_lion_cove = {
	INTEL_BIG_CORE("Lion Cove"),
	COUNTERS(10, 10, 4),
	COVE(lion_cove_registers, &intel_wide_select),
	.rules = &intel_lion_cove_rules,
};
