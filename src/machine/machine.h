/*
 * What a Linux machine says about itself in /proc and /sys, live or from a copy. Each part is read
 * on first use and kept, so counting a software event reads almost nothing. For the same reason a
 * machine belongs to one thread at a time. What it returns lives as long as it does.
 */
#pragma once

#include "machine/arch.h"
#include "machine/pmu.h"

struct machine;

/* One kind of core. Only Arm machines list several: hybrid x86 cores share an id. */
struct core_type {
	/* As the mapfiles match it: "GenuineIntel-6-3D-4", "0x004d0200", "0x00000000410fd0c0". */
	const char *cpu_id;
	struct cpu_list cpus; /* Empty means every CPU. */
};

struct cpu_identity {
	enum arch arch;
	const char *description;             /* For people; "" if the machine does not say. */
	VECTOR(struct core_type) core_types; /* Empty if the CPU is not identified. */
	const char *flags;      /* The feature words of /proc/cpuinfo, separated by spaces. */
	const char *hypervisor; /* NULL unless there is evidence of one; "" if it has no name. */
	/* IBM Z's counter facility; all zero if the machine shows none. */
	struct {
		unsigned first_version, second_version, authorisation;
	} counter_facility;
};

struct cpu_place {
	int cpu;
	int socket, die, core, node; /* -1 where the machine does not say. */
};

struct topology {
	struct cpu_list online;
	size_t present_count;
	const struct cpu_place *places;             /* One for each online CPU, in order. */
	size_t socket_count, die_count, core_count; /* 0 if unknown. */
	bool smt_active;
};

struct pmu_vector VECTOR_OF(struct pmu *);

#define MAX_PMUS 4096

/* `sysroot` is a folder that holds proc/ and sys/, or NULL for this machine. */
MUST_CHECK struct pmukit_error *machine_open(const char *sysroot, struct machine **machine);
/* A machine with no files behind it and, as yet, no PMU: SMT on, watchdog off, no known CPUs. */
MUST_CHECK struct pmukit_error *machine_create(enum arch arch, const char *cpu_id,
                                               struct machine **machine);
void machine_free(struct machine *machine);
DEFINE_AUTO_POINTER(machine_free, struct machine)

bool machine_is_live(const struct machine *machine);
/* False for one from machine_create(). */
bool machine_has_files(const struct machine *machine);
struct arena *machine_arena(struct machine *machine);

/* PERF_CPUID in the environment replaces a live machine's id, as it does for perf. */
MUST_CHECK struct pmukit_error *machine_identity(struct machine *machine,
                                                 const struct cpu_identity **identity);
bool cpu_has_flag(const struct cpu_identity *identity, const char *flag);

/* Cheaper than the whole topology. */
MUST_CHECK struct pmukit_error *machine_online_cpus(struct machine *machine, struct cpu_list *cpus);
MUST_CHECK struct pmukit_error *machine_topology(struct machine *machine,
                                                 const struct topology **topology);

/* Core PMUs first, then by name. Their formats and aliases are not loaded yet. */
MUST_CHECK struct pmukit_error *machine_pmus(struct machine *machine,
                                             const struct pmu_vector **pmus);
/* Appends a modelled, loaded PMU with no formats or aliases, for the caller to fill. */
MUST_CHECK struct pmukit_error *machine_add_pmu(struct machine *machine, const char *name,
                                                uint32_t type, struct pmu **pmu);

/* Reads a small file, trimmed, by its absolute path on the machine. NULL if there is none. */
MUST_CHECK PRINTF_LIKE(3, 4) struct pmukit_error *machine_read(struct machine *machine,
                                                               const char **contents,
                                                               const char *path_format, ...);
/* A number from /proc/sys/kernel, or `fallback` if it cannot be read. */
int machine_kernel_setting(struct machine *machine, const char *name, int fallback);
