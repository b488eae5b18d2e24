/* A machine: this one, a copy of another's /proc and /sys, or a CPU model. */
#ifndef PMUKIT_MACHINE_H
#define PMUKIT_MACHINE_H

#include <pmukit/error.h>
#include <stddef.h>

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

#ifdef __cplusplus
}
#endif

#endif
