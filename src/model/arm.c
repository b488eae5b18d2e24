/* Arm's PMUv3. The facts are those of drivers/perf/arm_pmuv3.c in Linux. */
#include "model/family.h"

#define BRANCHES 0x21
#define PROGRAM_COUNTER_WRITES 0x0c

/* The architected events that generic and cache events use. A core may leave any of them out. */
static const char *const common_events[] = {
	[0x01] = "l1i_cache_refill",
	[0x02] = "l1i_tlb_refill",
	[0x03] = "l1d_cache_refill",
	[0x04] = "l1d_cache",
	[0x05] = "l1d_tlb_refill",
	[0x08] = "inst_retired",
	[PROGRAM_COUNTER_WRITES] = "pc_write_retired",
	[0x10] = "br_mis_pred",
	[0x11] = "cpu_cycles",
	[0x12] = "br_pred",
	[0x14] = "l1i_cache",
	[0x1d] = "bus_cycles",
	[BRANCHES] = "br_retired",
	[0x23] = "stall_frontend",
	[0x24] = "stall_backend",
	[0x25] = "l1d_tlb",
	[0x26] = "l1i_tlb",
	[0x36] = "ll_cache_rd",
	[0x37] = "ll_cache_miss_rd",
};

static const struct generic_table generic = {
	GENERIC(CPU_CYCLES) = 0x11,
	GENERIC(INSTRUCTIONS) = 0x08,
	GENERIC(CACHE_REFERENCES) = 0x04,
	GENERIC(CACHE_MISSES) = 0x03,
	GENERIC(BRANCH_INSTRUCTIONS) = BRANCHES,
	GENERIC(BRANCH_MISSES) = 0x10,
	GENERIC(BUS_CYCLES) = 0x1d,
	GENERIC(STALLED_CYCLES_FRONTEND) = 0x23,
	GENERIC(STALLED_CYCLES_BACKEND) = 0x24,
};

static const struct cache_table cache = {
	CACHE(L1D, READ) = { 0x04, 0x03 },  CACHE(L1I, READ) = { 0x14, 0x01 },
	CACHE(LL, READ) = { 0x36, 0x37 },   CACHE(DTLB, READ) = { 0x25, 0x05 },
	CACHE(ITLB, READ) = { 0x26, 0x02 }, CACHE(BPU, READ) = { 0x12, 0x10 },
};

/* Sysfs lists exactly the common events that a core has. Without it, its vendor's list must do. */
static bool implements(const struct event_source *source, uint64_t code)
{
	struct catalog_event event;
	size_t position = 0;

	if (source->pmu->aliases.count)
		return pmu_find_alias(source->pmu, common_events[code]);
	/* The architecture requires a cycle counter. */
	return code == generic.codes[PERF_COUNT_HW_CPU_CYCLES] ||
	       (source->model &&
	        catalog_next_event_named(source->model, common_events[code], &position, &event));
}

static void map_common_event(const struct event_request *request, struct hardware_event *hardware)
{
	const struct event_source *source = request->source;
	bool is_cache = request->attr->type == PERF_TYPE_HW_CACHE;

	map_by_tables(request, hardware);
	if (!is_cache && (request->attr->type != PERF_TYPE_HARDWARE || !hardware->code))
		return;
	if (hardware->code == BRANCHES && !implements(source, BRANCHES))
		hardware->code = PROGRAM_COUNTER_WRITES;
	if (hardware->code && implements(source, hardware->code))
		return;
	/* The driver has further cache tables for some cores, and picks them by firmware's word. */
	if (is_cache || !source->pmu->aliases.count)
		*hardware = (struct hardware_event){ .status = HARDWARE_UNKNOWN };
	else
		hardware_absent(request, hardware);
}

static const struct family_part pmuv3_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 15) }, { "long", 1, BIT(0) },
	                   { "rdpmc", 1, BIT(1) }, { "threshold_count", 1, BIT(2) },
	                   { "threshold_compare", 1, BITS(3, 4) }, { "threshold", 1, BITS(5, 16) }),
};

static const struct cpu_family pmuv3 = {
	.name = "this Arm core",
	.pmu_name = "armv8_pmuv3",
	.pmu_name_varies = true,
	.pmu_type = PMU_TYPE_UNKNOWN,
	.parts = PARTS(&pmuv3_part),
	.fixed_counters = 1,
	.generic_events = &generic,
	.cache_events = &cache,
	.map = map_common_event,
	.rules = &arm_rules,
	.other_aliases = NAMES("cpu_cycles"),
};

const struct known_cpu arm_cpus[] = { { .cores = { &pmuv3 } }, { 0 } };
