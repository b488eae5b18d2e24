/* Names for the stubs through which a binary calls into libraries: "memcpy@plt". */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/table.h"

/* Adds each section of stubs under its own name, which serves for what is no stub in it. */
MUST_CHECK struct pmukit_error *plt_read_sections(Elf *elf, struct symbol_table *sections);
/*
 * Adds the stubs that the short .rela.plt names, or else those that take all other relocations to
 * find. `functions` names the stubs of the binary's own indirect functions.
 */
MUST_CHECK struct pmukit_error *plt_read_stubs(Elf *elf, bool of_jump_slots,
                                               struct symbol_table *functions,
                                               struct symbol_table *stubs);
