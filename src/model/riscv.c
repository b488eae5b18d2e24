/* RISC-V, as drivers/perf/riscv_pmu_sbi.c in Linux drives it. Firmware maps its generic events. */
#include "model/family.h"

static const struct family_part sbi_part = {
	.formats = FORMATS({ "event", 0, BITS(0, 47) }, { "firmware", 0, BITS(62, 63) }),
	.refusals =
		REFUSALS({ .reason = "firmware=1 is reserved", .when = { BITS(62, 63), BIT(62) } }),
};

static const struct cpu_family sbi = {
	.name = "RISC-V",
	.pmu_name = "cpu",
	.pmu_type = PERF_TYPE_RAW,
	.parts = PARTS(&sbi_part),
};

const struct known_cpu riscv_cpus[] = { { .cores = { &sbi } }, { 0 } };
