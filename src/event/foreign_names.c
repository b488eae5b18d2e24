#include "event/foreign_names.h"

#include "base/scan.h"
#include "event/portable.h"
#include <string.h>

static const struct foreign_name foreign_names[] = {
	/* PAPI's presets that one event gives. The rest are sums, which differ with the CPU. */
	{ "PAPI_TOT_CYC", "cycles", NULL },
	{ "PAPI_REF_CYC", "ref-cycles", NULL },
	{ "PAPI_TOT_INS", "instructions", NULL },
	{ "PAPI_BR_INS", "branches", NULL },
	{ "PAPI_BR_MSP", "branch-misses", "it is branch-misses, which are not only conditional" },
	{ "PAPI_LD_INS", "L1-dcache-loads", "it is L1-dcache-loads" },
	{ "PAPI_SR_INS", "L1-dcache-stores", "it is L1-dcache-stores" },
	{ "PAPI_L1_DCR", "L1-dcache-loads", NULL },
	{ "PAPI_L1_DCW", "L1-dcache-stores", NULL },
	{ "PAPI_L1_DCM", "L1-dcache-load-misses", "it is L1-dcache-load-misses" },
	{ "PAPI_L1_LDM", "L1-dcache-load-misses", "it is L1-dcache-load-misses" },
	{ "PAPI_L1_STM", "L1-dcache-store-misses", NULL },
	{ "PAPI_L1_ICM", "L1-icache-load-misses", NULL },
	{ "PAPI_L3_LDM", "LLC-load-misses", "it is LLC-load-misses" },
	{ "PAPI_TLB_DM", "dTLB-load-misses", "it is dTLB-load-misses, which leaves out stores" },
	{ "PAPI_TLB_IM", "iTLB-load-misses", NULL },
	/* The kernel's generic events do not give these alike on every CPU. */
	{ "PAPI_L3_TCA", "LONGEST_LAT_CACHE.REFERENCE", NULL },
	{ "PAPI_L3_TCM", "LONGEST_LAT_CACHE.MISS", NULL },
	{ "PAPI_L2_TCM", "L2_RQSTS.MISS", "it is L2_RQSTS.MISS, which includes prefetches" },
	{ "PAPI_L2_DCM", "l2_cache_req_stat.ls_rd_blk_c", NULL },
	{ "PAPI_L2_DCM", "PM_DATA_FROM_L2MISS", NULL },
	{ "PAPI_L2_DCM", "L2D_CACHE_REFILL", "it is L2D_CACHE_REFILL, which may include code" },
	{ "PAPI_L2_LDM", "L2_RQSTS.DEMAND_DATA_RD_MISS", NULL },
	{ "PAPI_L2_LDM", "PM_L2_LD_MISS", NULL },
	{ "PAPI_L2_STM", "L2_RQSTS.RFO_MISS", NULL },
	{ "PAPI_L2_STM", "PM_L2_ST_MISS", NULL },
	{ "PAPI_L2_ICM", "L2_RQSTS.CODE_RD_MISS", NULL },
	{ "PAPI_L2_ICM", "l2_cache_req_stat.ic_fill_miss", NULL },
	{ "PAPI_L2_ICM", "PM_INST_FROM_L2MISS", NULL },
	{ "PAPI_BR_CN", "BR_INST_RETIRED.CONDITIONAL", NULL },
	{ "PAPI_BR_CN", "BR_INST_RETIRED.COND", NULL },
	{ "PAPI_BR_CN", "ex_ret_cond", NULL },
	{ "PAPI_BR_TKN", "BR_INST_RETIRED.COND_TAKEN", NULL },
	{ "PAPI_BR_TKN", "ex_ret_brn_tkn", "it is ex_ret_brn_tkn, which are not only conditional" },
	{ "PAPI_BR_TKN", "PM_BR_TAKEN_CMPL",
	  "it is PM_BR_TAKEN_CMPL, which are not only conditional" },
	{ "PAPI_BR_NTK", "BR_INST_RETIRED.NOT_TAKEN", NULL },
	{ "PAPI_BR_NTK", "BR_INST_RETIRED.COND_NTAKEN", NULL },
	{ "PAPI_RES_STL", "RESOURCE_STALLS.ANY", NULL },
	{ "PAPI_FP_OPS", "fp_ret_sse_avx_ops.all", NULL },
	{ "PAPI_FP_OPS", "PM_FLOP", NULL },
	{ "PAPI_FP_OPS", "PM_FLOP_CMPL", NULL },
	/* libpfm4's names for AMD's commonest events. */
	{ "CYCLES_NOT_IN_HALT", "cycles", NULL },
	{ "RETIRED_INSTRUCTIONS", "instructions", NULL },
	{ "RETIRED_BRANCH_INSTRUCTIONS", "branches", NULL },
	{ "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses", NULL },
	{ "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", "ex_ret_brn_tkn", NULL },
	{ "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", "ex_ret_cond", NULL },
	/* These two are followed by a unit mask. */
	{ "CPU_CLK_THREAD_UNHALTED", "CPU_CLK_UNHALTED", NULL },
	{ "FP_ARITH", "FP_ARITH_INST_RETIRED", NULL },
	/* libpfm4's names for Intel's architectural events. */
	{ "UNHALTED_CORE_CYCLES", "cycles", NULL },
	{ "UNHALTED_REFERENCE_CYCLES", "ref-cycles", NULL },
	{ "INSTRUCTION_RETIRED", "instructions", NULL },
	{ "INSTRUCTIONS_RETIRED", "instructions", NULL },
	{ "BRANCH_INSTRUCTIONS_RETIRED", "branches", NULL },
	{ "MISPREDICTED_BRANCH_RETIRED", "branch-misses", NULL },
	{ "LLC_REFERENCES", "LONGEST_LAT_CACHE.REFERENCE", NULL },
	{ "LLC_MISSES", "LONGEST_LAT_CACHE.MISS", NULL },
	/* The kernel's constants that are not its usual names with underscores. */
	{ "PERF_COUNT_HW_REF_CPU_CYCLES", "ref-cycles", NULL },
	{ "PERF_COUNT_HW_CACHE_REFERENCES", "cache-references", NULL },
	{ "PERF_COUNT_HW_CACHE_MISSES", "cache-misses", NULL },
	{ "PERF_COUNT_HW_CACHE_LL", "LLC", NULL },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MIN", "minor-faults", NULL },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MAJ", "major-faults", NULL },
};

const struct foreign_name *foreign_name_find(const char *name, size_t length)
{
	array_for_each(known, foreign_names)
		if (length > 1 && ascii_lower(name[1]) == ascii_lower(known->name[1]) &&
		    !strncasecmp(known->name, name, length) && !known->name[length])
			return known;
	return NULL;
}

struct pmukit_error *foreign_name_choose(struct platform *platform, const struct foreign_name **row)
{
	const struct foreign_name *end = foreign_names + ARRAY_SIZE(foreign_names);
	const char *name = (*row)->name;
	struct portable portable;

	if (builtin_find((*row)->ours) || portable_parse_cache((*row)->ours, &portable))
		return NULL;
	for (; *row < end && !strcmp((*row)->name, name); ++*row) {
		AUTO_VECTOR struct named_event_vector found = { 0 };

		TRY(platform_find_events(platform, NULL, (*row)->ours, &found));
		if (found.count)
			return NULL;
	}
	return error_new(PMUKIT_NOT_FOUND,
	                 "no single event is known for %s on %s; pmukit list shows this CPU's own",
	                 name, platform_name(platform));
}
