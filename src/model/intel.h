/* What the files that describe Intel's CPUs share. The facts are arch/x86/events/intel's, in Linux.
 */
#pragma once

#include "model/family.h"

#define INTEL_CORE(name_, pmu_name_, pmu_type_) \
	.name = (name_), .pmu_name = (pmu_name_), .pmu_type = (pmu_type_), .cache_line_size = 64, \
	.publishes_generic_events = true, .control_bits = X86_CONTROL_BITS, \
	.other_aliases = intel_other_aliases
#define INTEL_CPU(name_) INTEL_CORE(name_, "cpu", PERF_TYPE_RAW)
#define INTEL_BIG_CORE(name_) INTEL_CORE(name_, "cpu_core", PERF_TYPE_RAW)
#define INTEL_SMALL_CORE(name_) INTEL_CORE(name_, "cpu_atom", PMU_TYPE_UNKNOWN)
#define COUNTERS(general, smt_off, fixed) \
	.general_counters = (general), .general_counters_smt_off = (smt_off), \
	.fixed_counters = (fixed)

#define EXTRA_REGISTERS(...) LIST_OF(struct extra_register, __VA_ARGS__)
#define OFFCORE(code, valid_bits) \
	{ \
		"offcore response", "offcore_rsp", valid_bits, code, EXTRA_OFFCORE \
	}
#define LOAD_LATENCY(code) \
	{ \
		"load latency", "ldlat", 0xffff, code, EXTRA_LOAD_LATENCY \
	}
#define FRONTEND(code, valid_bits) \
	{ \
		"frontend", "frontend", valid_bits, code, EXTRA_FRONTEND \
	}

/* Cycles cannot be precise, so the driver counts those in which fewer than 16 of these retire. */
#define BY_INSTRUCTIONS 0x108000c0
#define BY_MICRO_OPERATIONS 0x108001c2
#define BY_PRECISE_INSTRUCTIONS 0x108001c0

#define INTEL_GENERIC \
	GENERIC(CPU_CYCLES) = 0x3c, GENERIC(INSTRUCTIONS) = 0xc0, \
	GENERIC(CACHE_REFERENCES) = 0x4f2e, GENERIC(CACHE_MISSES) = 0x412e, \
	GENERIC(BRANCH_INSTRUCTIONS) = 0xc4, GENERIC(BUS_CYCLES) = 0x13c

#define MEMORY_LOADS(terms) ALIAS("mem-loads", terms, "Loads, sampled with their latency")
#define MEMORY_STORES(terms) ALIAS("mem-stores", terms, "Stores, sampled with their address")
#define RETIRING(terms) ALIAS("topdown-retiring", terms, "Slots that did useful work")
#define BAD_SPECULATION(terms) ALIAS("topdown-bad-spec", terms, "Slots lost on a wrong path")
#define FRONTEND_BOUND(terms) ALIAS("topdown-fe-bound", terms, "Slots left empty by the front end")
#define BACKEND_BOUND(terms) ALIAS("topdown-be-bound", terms, "Slots blocked by the back end")
#define SCALED(name_, terms_, description_, scale_) \
	{ \
		.name = (name_), .terms = (terms_), .description = (description_), \
		.scale = (scale_) \
	}
#define TOTAL_SLOTS(terms, scale) SCALED("topdown-total-slots", terms, "All pipeline slots", scale)
#define FETCH_BUBBLES(terms, scale) \
	SCALED("topdown-fetch-bubbles", terms, "Slots left empty by the front end", scale)
#define RECOVERY_BUBBLES(terms, scale) \
	SCALED("topdown-recovery-bubbles", terms, "Slots lost in recovery from a wrong path", scale)
#define SLOTS_ISSUED(terms) ALIAS("topdown-slots-issued", terms, "Slots that issued an operation")
#define SLOTS_RETIRED(terms) \
	ALIAS("topdown-slots-retired", terms, "Slots that retired an operation")

extern const char *const intel_other_aliases[];
/* Reference cycles are a pseudo-code in the first, and an architectural event in the second. */
extern const struct generic_table intel_generic, intel_recent_generic;
extern const struct family_part intel_select, intel_wide_select, intel_any_thread, intel_offcore,
	intel_load_latency, intel_frontend, intel_precise_period;

extern const struct cpu_family intel_nehalem, intel_westmere, intel_sandy_bridge,
	intel_sandy_bridge_server, intel_ivy_bridge, intel_ivy_bridge_server, intel_haswell,
	intel_broadwell, intel_skylake, intel_ice_lake, intel_sapphire_rapids, intel_granite_rapids,
	intel_golden_cove, intel_redwood_cove, intel_lion_cove;
extern const struct cpu_family intel_bonnell, intel_silvermont, intel_knights_landing,
	intel_goldmont, intel_goldmont_plus, intel_tremont, intel_gracemont, intel_crestmont,
	intel_hybrid_gracemont, intel_hybrid_crestmont, intel_skymont;

extern const struct driver_rules intel_nehalem_rules, intel_westmere_rules,
	intel_sandy_bridge_rules, intel_ivy_bridge_rules, intel_haswell_rules,
	intel_broadwell_rules, intel_skylake_rules, intel_ice_lake_rules, intel_golden_cove_rules,
	intel_lion_cove_rules, intel_silvermont_rules, intel_goldmont_rules,
	intel_goldmont_plus_rules, intel_tremont_rules, intel_gracemont_rules,
	intel_crestmont_rules, intel_skymont_rules, intel_cache_box_rules;

extern const struct family_unit intel_client_units[], intel_haswell_server_units[],
	intel_broadwell_server_units[];
