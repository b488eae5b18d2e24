/* A binary's ELF files, each opened only for as long as it takes to read a part of it. */
#pragma once

#include "symbol/elf_symbols.h"
#include "symbol/store.h"

/* Reads from the found files. The error says why they cannot be used. */
MUST_CHECK struct pmukit_error *image_read_symbols(struct symbol_store *store,
                                                   struct binary *binary, enum symbol_choice choice,
                                                   struct symbol_table *table);

/* Searches for a program or a library once, and warns if it cannot be used. */
MUST_CHECK struct pmukit_error *image_prepare(struct symbol_store *store, struct binary *binary);
/* Leaves the offset in the file if no segment holds the address. */
bool image_address(const struct symbol_store *store, const struct mapping *mapping,
                   uint64_t address, uint64_t *own_address);
MUST_CHECK struct pmukit_error *image_locate_code(struct symbol_store *store,
                                                  const struct mapping *mapping, uint64_t address,
                                                  struct location *location);
MUST_CHECK struct pmukit_error *image_locate_data(struct symbol_store *store,
                                                  const struct mapping *mapping, uint64_t address,
                                                  struct location *location);
/* Opens one of the found files. If it has changed since, the file stays empty, with one warning. */
MUST_CHECK struct pmukit_error *image_open(struct symbol_store *store, struct binary *binary,
                                           const char *path, struct elf_file *file);
