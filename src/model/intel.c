/* What all of Intel's cores have, and which CPU has which. */
#include "model/intel.h"

#include "model/x86_meters.h"

/* Of the memory controllers' PMUs. Each CPU has some of them. */
const char *const intel_other_aliases[] = {
	"clockticks", "cas_count_read", "cas_count_write", "data_reads", "data_writes",
	"data_read",  "data_write",     "data_total",      NULL,
};

const struct generic_table intel_generic = {
	INTEL_GENERIC,
	GENERIC(BRANCH_MISSES) = 0xc5,
	GENERIC(REF_CPU_CYCLES) = 0x300,
};

const struct generic_table intel_recent_generic = {
	INTEL_GENERIC,
	GENERIC(BRANCH_MISSES) = 0xc5,
	GENERIC(REF_CPU_CYCLES) = 0x13c,
};

#define SELECT_FORMATS(umask_bits) \
	{ "event", 0, BITS(0, 7) }, { "umask", 0, umask_bits }, { "edge", 0, BIT(18) }, \
		{ "pc", 0, BIT(19) }, { "inv", 0, BIT(23) }, \
	{ \
		"cmask", 0, BITS(24, 31) \
	}

const struct family_part intel_select = { .formats = FORMATS(SELECT_FORMATS(BITS(8, 15))) };
const struct family_part intel_wide_select = {
	.formats = FORMATS(SELECT_FORMATS(BITS(8, 15) | BITS(40, 47)), { "eq", 0, BIT(36) }),
};
const struct family_part intel_any_thread = { .formats = FORMATS({ "any", 0, BIT(21) }) };
const struct family_part intel_offcore = { .formats = FORMATS({ "offcore_rsp", 1, UINT64_MAX }) };
const struct family_part intel_load_latency = { .formats = FORMATS({ "ldlat", 1, BITS(0, 15) }) };
const struct family_part intel_frontend = { .formats = FORMATS({ "frontend", 1, BITS(0, 23) }) };
const struct family_part intel_precise_period = {
	.refusals = REFUSALS({ .reason = "at precise level 3 the period must be at least 128",
	                       .precise_from = 3,
	                       .period_below = 128 }),
};

static const struct generic_table architectural_generic = {
	INTEL_GENERIC,
	GENERIC(BRANCH_MISSES) = 0xc5,
	GENERIC(STALLED_CYCLES_FRONTEND) = CODE_UNKNOWN,
	GENERIC(STALLED_CYCLES_BACKEND) = CODE_UNKNOWN,
	GENERIC(REF_CPU_CYCLES) = CODE_UNKNOWN,
};

static const struct family_part off_module = {
	.formats = FORMATS({ "offmodule_rsp", 1, UINT64_MAX }),
};

/* A field has the same place on every core that has it. */
#define OTHER_CORE \
	.parts = PARTS(&intel_wide_select, &intel_any_thread, &intel_offcore, &intel_load_latency, \
	               &intel_frontend, &off_module), \
	.generic_events = &architectural_generic

static const struct cpu_family other = { INTEL_CPU("this Intel CPU"), OTHER_CORE };
static const struct cpu_family other_big = { INTEL_BIG_CORE("this Intel core"), OTHER_CORE };
static const struct cpu_family other_small = { INTEL_SMALL_CORE("this Intel core"), OTHER_CORE };
static const struct known_cpu other_hybrid = { .cores = { &other_big, &other_small } };

#define MODEL(name_, models) .name = (name_), .pattern = "GenuineIntel-6-" models

const struct known_cpu intel_cpus[] = {
	{ MODEL("nehalemep", "1[AEF]"), .meters = nehalem_meters, .cores = { &intel_nehalem } },
	{ MODEL("nehalemex", "2E"), .meters = nehalem_meters, .cores = { &intel_nehalem } },
	{ MODEL("westmereep-dp", "2C"), .meters = nehalem_meters, .cores = { &intel_westmere } },
	{ MODEL("westmereep-sp", "25"), .meters = nehalem_meters, .cores = { &intel_westmere } },
	{ MODEL("westmereex", "2F"), .meters = nehalem_meters, .cores = { &intel_westmere } },
	{ MODEL("sandybridge", "2A"), .meters = bridge_meters, .cores = { &intel_sandy_bridge },
	  .units = intel_client_units },
	{ MODEL("jaketown", "2D"), .meters = early_server_meters,
	  .cores = { &intel_sandy_bridge_server } },
	{ MODEL("ivybridge", "3A"), .meters = bridge_meters, .cores = { &intel_ivy_bridge },
	  .units = intel_client_units },
	{ MODEL("ivytown", "3E"), .meters = early_server_meters,
	  .cores = { &intel_ivy_bridge_server } },
	{ MODEL("haswell", "(3C|45|46)"), .meters = haswell_meters, .cpu_id = "GenuineIntel-6-3C-3",
	  .cores = { &intel_haswell }, .units = intel_client_units },
	{ MODEL("haswellx", "3F"), .meters = early_server_meters, .cpu_id = "GenuineIntel-6-3F-2",
	  .cores = { &intel_haswell }, .units = intel_haswell_server_units },
	{ MODEL("broadwell", "(3D|47)"), .meters = haswell_meters, .cpu_id = "GenuineIntel-6-3D-4",
	  .cores = { &intel_broadwell }, .units = intel_client_units },
	{ MODEL("broadwellx", "4F"), .meters = early_server_meters, .cpu_id = "GenuineIntel-6-4F-1",
	  .cores = { &intel_broadwell }, .units = intel_broadwell_server_units },
	{ MODEL("broadwellde", "56"), .meters = early_server_meters,
	  .cpu_id = "GenuineIntel-6-56-3", .cores = { &intel_broadwell },
	  .units = intel_broadwell_server_units },
	{ MODEL("skylake", "(4E|5E|8E|9E|A5|A6)"), .meters = skylake_meters,
	  .cores = { &intel_skylake }, .units = intel_client_units },
	{ MODEL("skylakex", "55-[01234]"), .meters = skylake_server_meters,
	  .cpu_id = "GenuineIntel-6-55-4", .cores = { &intel_skylake } },
	{ MODEL("cascadelakex", "55-[56789ABCDEF]"), .meters = skylake_server_meters,
	  .cpu_id = "GenuineIntel-6-55-7", .cores = { &intel_skylake } },
	{ MODEL("icelake", "7[ED]"), .meters = ice_lake_meters, .cores = { &intel_ice_lake } },
	{ MODEL("icelakex", "6[AC]"), .meters = ice_lake_server_meters,
	  .cores = { &intel_ice_lake } },
	{ MODEL("tigerlake", "8[CD]"), .meters = ice_lake_meters, .cores = { &intel_ice_lake } },
	{ MODEL("rocketlake", "A7"), .meters = rocket_lake_meters, .cores = { &intel_ice_lake } },
	{ MODEL("sapphirerapids", "8F"), .meters = sapphire_rapids_meters,
	  .cores = { &intel_sapphire_rapids } },
	{ MODEL("emeraldrapids", "CF"), .meters = sapphire_rapids_meters,
	  .cores = { &intel_sapphire_rapids } },
	{ MODEL("graniterapids", "A[DE]"), .meters = granite_rapids_meters,
	  .cores = { &intel_granite_rapids } },

	{ MODEL("alderlake", "(97|9A|B7|BA|BF)"), .meters = alder_lake_meters,
	  .cores = { &intel_golden_cove, &intel_hybrid_gracemont } },
	{ MODEL("meteorlake", "(AA|AC|B5)"), .meters = alder_lake_meters,
	  .cores = { &intel_redwood_cove, &intel_hybrid_crestmont } },
	{ MODEL("lunarlake", "BD"), .meters = lunar_lake_meters,
	  .cores = { &intel_lion_cove, &intel_skymont } },
	{ MODEL("arrowlake", "C6"), .meters = arrow_lake_meters,
	  .cores = { &intel_lion_cove, &intel_skymont } },

	{ MODEL("bonnell", "(1C|26|27|35|36)"), .meters = bonnell_meters,
	  .cores = { &intel_bonnell } },
	{ MODEL("silvermont", "(37|4A|4C|4D|5A)"), .meters = silvermont_meters,
	  .cores = { &intel_silvermont } },
	{ MODEL("knightslanding", "(57|85)"), .meters = knights_meters,
	  .cores = { &intel_knights_landing } },
	{ MODEL("goldmont", "5[CF]"), .meters = goldmont_meters, .cores = { &intel_goldmont } },
	{ MODEL("goldmontplus", "7A"), .meters = goldmont_meters,
	  .cores = { &intel_goldmont_plus } },
	{ MODEL("snowridgex", "86"), .meters = tremont_meters, .cores = { &intel_tremont } },
	{ MODEL("elkhartlake", "9[6C]"), .meters = tremont_meters, .cores = { &intel_tremont } },
	{ MODEL("alderlaken", "BE"), .meters = alder_lake_meters, .cores = { &intel_gracemont } },
	{ MODEL("sierraforest", "AF"), .meters = sierra_forest_meters,
	  .cores = { &intel_crestmont } },
	{ MODEL("grandridge", "B6"), .meters = grand_ridge_meters, .cores = { &intel_crestmont } },

	{ .pattern = "GenuineIntel-.*", .cores = { &other }, .hybrid = &other_hybrid },
	{ 0 },
};
