/* An ELF file around bare sections, since libdw reads nothing else. */
#pragma once

#include "base/text.h"
#include "machine/arch.h"
#include <elf.h>

struct made_section {
	const char *name;
	uint64_t size;
};

/* Appends the headers of a 64-bit file. Each section's contents must follow in turn. */
void elf_make_headers(struct text *file, uint16_t machine, bool big_endian,
                      const struct made_section *sections, size_t count);
/* That of its 64-bit programs, or EM_NONE. */
uint16_t elf_machine_of_arch(enum arch arch);
