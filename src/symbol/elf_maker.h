/* An ELF file around bare sections, since libdw reads nothing else. */
#pragma once

#include "base/text.h"
#include <elf.h>

struct made_section {
	const char *name;
	uint64_t size;
};

/* Appends the headers of a 64-bit file. Each section's contents must follow in turn. */
void elf_make_headers(struct text *file, uint16_t machine, bool big_endian,
                      const struct made_section *sections, size_t count);
