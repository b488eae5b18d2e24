/*
 * A list of the kernel's symbols, as in /proc/kallsyms or System.map. The kernel is slow to write
 * its own, so that one is read only as far as the addresses that are asked for.
 */
#pragma once

#include "symbol/table.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

struct kallsyms;

/* `reference` is the name of the symbol that tells where the kernel lay. Both must outlive it. */
MUST_CHECK struct pmukit_error *kallsyms_open(const char *path, const char *reference,
                                              struct kallsyms **kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);
DEFINE_AUTO_POINTER(kallsyms_free, struct kallsyms)

/* 0 if it is not listed. */
uint64_t kallsyms_reference_address(const struct kallsyms *kallsyms);
/* The kernel takes 50 ms or more to print its list. This reads on a thread, until the first
 * look-up. */
void kallsyms_read_ahead(struct kallsyms *kallsyms);

MUST_CHECK struct pmukit_error *kallsyms_find(struct kallsyms *kallsyms, uint64_t address,
                                              struct symbol **symbol);
/*
 * Adds the symbols of a module, named as "[ext4]", by their offset from `start`. Adds none if the
 * list has the module somewhere else, as after a reboot.
 */
MUST_CHECK struct pmukit_error *kallsyms_read_module(struct kallsyms *kallsyms, const char *name,
                                                     uint64_t start, struct symbol_table *table);
