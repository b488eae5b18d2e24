/*
 * Registers that always run, as msr.c, rapl.c and cstate.c in the kernel publish them. Where the
 * CPUs that share an event table differ, these are what all of them have.
 */
#include "model/x86_meters.h"

#include "model/common_rules.h"
#include <stdio.h>

static struct pmukit_error *prepare(struct pmu_rules *rules)
{
	return rules_describe(rules, 0, "each event reads a register of its own, so none compete");
}

static void demand(const struct pmu_rules *rules __attribute__((unused)),
                   const struct rule_subject *subject, struct demand *demand)
{
	if (subject->attr->sample_period) {
		demand_refuse(demand, "its PMU cannot sample");
	} else {
		demand_add_alternative(demand, subject->hardware->code, 0);
		(void)snprintf(demand->own_counter, sizeof(demand->own_counter), "own register");
	}
}

static const struct driver_rules meter_rules = { .prepare = prepare, .demand = demand };

#define UNIT(name_, bits, ...) \
	.name = (name_), .always_present = true, .formats = FORMATS({ "event", 0, bits }), \
	.aliases = ALIASES(__VA_ARGS__)
#define METER(...) \
	{ \
		UNIT(__VA_ARGS__), .rules = &meter_rules \
	}
/* The kernel treats these as software events, which may join any group. */
#define MSR(...) \
	{ \
		UNIT("msr", BITS(0, 63), __VA_ARGS__), .counts_tasks = true \
	}
#define POWER(...) METER("power", BITS(0, 7), __VA_ARGS__)
#define CORE(...) METER("cstate_core", BITS(0, 63), __VA_ARGS__)
#define PACKAGE(...) METER("cstate_pkg", BITS(0, 63), __VA_ARGS__)

#define CLOCKS \
	ALIAS("tsc", "event=0x00", "Ticks of the time stamp counter"), \
		ALIAS("aperf", "event=0x01", "Cycles at the actual clock rate, while not halted"), \
		ALIAS("mperf", "event=0x02", "Cycles at the base clock rate, while not halted")
#define PRODUCTIVE ALIAS("pperf", "event=0x03", "Cycles that the CPU judges productive")
#define INTERRUPTS ALIAS("smi", "event=0x04", "System management interrupts")
#define RETIRED ALIAS("irperf", "event=0x06", "Retired instructions")

#define ENERGY(name, code, user) \
	{ \
		"energy-" name, "event=" #code, "Energy used by " user, .scale = 0x1p-32, \
									.unit = "Joules" \
	}
#define CORES ENERGY("cores", 1, "the cores")
#define WHOLE_PACKAGE ENERGY("pkg", 2, "the package")
#define MEMORY ENERGY("ram", 3, "memory")
#define GRAPHICS ENERGY("gpu", 4, "the built-in graphics")
#define PLATFORM ENERGY("psys", 5, "the platform")

#define RESIDENCY(state, code) \
	ALIAS("c" #state "-residency", "event=" #code, \
	      "Time stamp ticks spent in sleep state C" #state)
#define CORE_C1 RESIDENCY(1, 0)
#define CORE_C3 RESIDENCY(3, 1)
#define CORE_C6 RESIDENCY(6, 2)
#define CORE_C7 RESIDENCY(7, 3)
#define PACKAGE_C2 RESIDENCY(2, 0)
#define PACKAGE_C3 RESIDENCY(3, 1)
#define PACKAGE_C6 RESIDENCY(6, 2)
#define PACKAGE_C7 RESIDENCY(7, 3)
#define PACKAGE_C8 RESIDENCY(8, 4)
#define PACKAGE_C9 RESIDENCY(9, 5)
#define PACKAGE_C10 RESIDENCY(10, 6)

const struct family_unit nehalem_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	CORE(CORE_C3, CORE_C6),
	PACKAGE(PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit bridge_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(CORES, WHOLE_PACKAGE, GRAPHICS),
	CORE(CORE_C3, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit early_server_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY),
	CORE(CORE_C3, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit haswell_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS),
	CORE(CORE_C3, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit skylake_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS, PLATFORM),
	CORE(CORE_C3, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit skylake_server_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	POWER(CORES, WHOLE_PACKAGE, MEMORY),
	CORE(CORE_C3, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7),
	{ 0 },
};

const struct family_unit ice_lake_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS, PLATFORM),
	CORE(CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7, PACKAGE_C8, PACKAGE_C9,
	        PACKAGE_C10),
	{ 0 },
};

const struct family_unit rocket_lake_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	CORE(CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C7, PACKAGE_C8, PACKAGE_C9,
	        PACKAGE_C10),
	{ 0 },
};

const struct family_unit ice_lake_server_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	POWER(CORES, WHOLE_PACKAGE, MEMORY),
	CORE(CORE_C1, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C6),
	{ 0 },
};

const struct family_unit sapphire_rapids_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, PLATFORM),
	CORE(CORE_C1, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C6),
	{ 0 },
};

const struct family_unit granite_rapids_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	CORE(CORE_C1, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C6),
	{ 0 },
};

const struct family_unit alder_lake_meters[] = {
	MSR(CLOCKS, INTERRUPTS, PRODUCTIVE),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS, PLATFORM),
	CORE(CORE_C1, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C8, PACKAGE_C10),
	{ 0 },
};

const struct family_unit arrow_lake_meters[] = {
	MSR(CLOCKS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS, PLATFORM),
	CORE(CORE_C1, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C8, PACKAGE_C10),
	{ 0 },
};

const struct family_unit lunar_lake_meters[] = {
	MSR(CLOCKS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS, PLATFORM),
	CORE(CORE_C1, CORE_C6, CORE_C7),
	PACKAGE(PACKAGE_C2, PACKAGE_C6, PACKAGE_C10),
	{ 0 },
};

const struct family_unit bonnell_meters[] = {
	MSR(CLOCKS),
	{ 0 },
};

const struct family_unit silvermont_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	CORE(CORE_C1, CORE_C6),
	PACKAGE(PACKAGE_C6),
	{ 0 },
};

const struct family_unit knights_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(WHOLE_PACKAGE, MEMORY),
	CORE(CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6),
	{ 0 },
};

const struct family_unit goldmont_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	POWER(CORES, WHOLE_PACKAGE, MEMORY, GRAPHICS),
	CORE(CORE_C1, CORE_C3, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C10),
	{ 0 },
};

const struct family_unit tremont_meters[] = {
	MSR(CLOCKS, INTERRUPTS),
	CORE(CORE_C1, CORE_C3, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C3, PACKAGE_C6, PACKAGE_C10),
	{ 0 },
};

const struct family_unit sierra_forest_meters[] = {
	MSR(CLOCKS),
	CORE(CORE_C1, CORE_C6),
	PACKAGE(PACKAGE_C2, PACKAGE_C6),
	METER("cstate_module", BITS(0, 63), RESIDENCY(6, 0)),
	{ 0 },
};

const struct family_unit grand_ridge_meters[] = {
	MSR(CLOCKS),
	CORE(CORE_C1, CORE_C6),
	METER("cstate_module", BITS(0, 63), RESIDENCY(6, 0)),
	{ 0 },
};

const struct family_unit zen_meters[] = {
	MSR(CLOCKS, RETIRED),
	POWER(WHOLE_PACKAGE),
	{ 0 },
};
