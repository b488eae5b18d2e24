/* Andes nds32. Linux has dropped its driver and kept its events, which are plain raw codes. */
#include "model/family.h"

static const struct family_part raw_part = { .formats = FORMATS({ "event", 0, UINT64_MAX }) };

static const struct cpu_family nds32 = {
	.name = "nds32",
	.pmu_name = "cpu",
	.pmu_type = PERF_TYPE_RAW,
	.parts = PARTS(&raw_part),
};

const struct known_cpu nds32_cpus[] = { { .cores = { &nds32 } }, { 0 } };
