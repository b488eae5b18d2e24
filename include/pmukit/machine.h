/* A machine: this one, a copy of another's /proc and /sys, or a CPU model. */
#ifndef PMUKIT_MACHINE_H
#define PMUKIT_MACHINE_H

#include <pmukit/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It loads what it needs on first use, so use it from one thread at a time. */
struct pmukit_machine;

/*
 * Zero it and set `size` to its sizeof. Zero means the default for every member, so later releases
 * can add members; an older library refuses the ones it does not know unless they are zero.
 */
struct pmukit_machine_options {
	size_t size;
	const char *sysroot; /* A folder that holds proc/ and sys/. */
	const char *cpu;     /* A model, such as "power8", or a CPU id. */
};

/* NULL options mean this machine. */
PMUKIT_API struct pmukit_error *pmukit_machine_open(const struct pmukit_machine_options *options,
                                                    struct pmukit_machine **machine);
/* Accepts NULL. Free what was made from the machine first. */
PMUKIT_API void pmukit_machine_free(struct pmukit_machine *machine);

/* The CPU's model, else its id, else "this machine". It lives as long as the machine. */
PMUKIT_API const char *pmukit_machine_name(struct pmukit_machine *machine);

struct pmukit_pmus;

/* The library owns it, and later releases may add members at its end. */
struct pmukit_pmu {
	const char *name; /* As in sysfs and in event names: "cpu_atom", "uncore_imc_0". */
	int64_t type;     /* For perf_event_attr; -1 if the kernel picks it and shows none here. */
	int is_core;
	int is_present;   /* 0 if the CPU's model has it, but no kernel shows it. */
	int counts_tasks; /* 0 if it counts hardware that CPUs share, whatever runs there. */
	const int *cpus;  /* Those to open its events on; NULL for any. */
	size_t cpu_count;
};

/* Those that the kernel shows and those of the CPU's model, cores first. */
PMUKIT_API struct pmukit_error *pmukit_machine_pmus(struct pmukit_machine *machine,
                                                    struct pmukit_pmus **pmus);
/* Accepts NULL. */
PMUKIT_API void pmukit_pmus_free(struct pmukit_pmus *pmus);
/* NULL for an index past the last. */
PMUKIT_API const struct pmukit_pmu *pmukit_pmus_at(const struct pmukit_pmus *pmus, size_t index);

#ifdef __cplusplus
}
#endif

#endif
