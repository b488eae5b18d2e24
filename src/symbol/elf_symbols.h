/* From an ELF file's symbol tables to ours.  Damaged entries are left out. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/table.h"

enum symbol_choice {
	SYMBOLS_FOR_CODE,
	SYMBOLS_FOR_DATA,
	SYMBOLS_OF_MODULE, /* Those in .text, by their offset in it. */
};

/* `symbols` may be a separate debug file of `file`, the same one, empty or NULL. */
MUST_CHECK struct pmukit_error *elf_read_symbols(const struct elf_file *file,
                                                 const struct elf_file *symbols,
                                                 enum symbol_choice choice,
                                                 struct symbol_table *table);
