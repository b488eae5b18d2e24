/* The kernel's symbols, from a vmlinux or a kallsyms, and its modules'. */
#pragma once

#include "symbol/store.h"

/* Chooses the source of the kernel's symbols once, and warns if there is none. */
MUST_CHECK struct pmukit_error *kernel_prepare(struct symbol_store *store, struct binary *kernel);
/* Undoes the random shift of the recorded boot. */
uint64_t kernel_address(const struct mapping *mapping, uint64_t address);
MUST_CHECK struct pmukit_error *kernel_locate(struct symbol_store *store,
                                              const struct mapping *mapping, uint64_t address,
                                              struct location *location);
MUST_CHECK struct pmukit_error *module_locate(struct symbol_store *store,
                                              const struct mapping *mapping, uint64_t address,
                                              struct location *location);
/* A module can be rebuilt and loaded again at the same address. */
bool running_module_differs(const struct binary *module);

/* kernel_core.c: `*shift` leads from the own addresses of the kernel or a module to the core's. */
MUST_CHECK struct pmukit_error *kernel_open_core(struct symbol_store *store,
                                                 const struct binary *binary, struct elf_file *core,
                                                 uint64_t *shift);
