/* An open ELF file of any class and byte order. It is read, not mapped, as it may shrink. */
#pragma once

#include "perfdata/recording.h"
#include <gelf.h>

/* Zero-initialise it. */
struct elf_file {
	Elf *elf;
	int fd; /* -1 if it is in memory, or detached. */
	void *unpacked;
	VECTOR(void *) unpacked_sections;
};

void elf_file_close(struct elf_file *file);
#define AUTO_ELF_FILE AUTO(elf_file_close)

/* Unpacks a compressed kernel module. Close the file even if this fails. */
MUST_CHECK struct pmukit_error *elf_file_open(const char *path, struct elf_file *file);
/* The image must outlive the file. */
MUST_CHECK struct pmukit_error *elf_file_open_image(void *image, size_t size,
                                                    struct elf_file *file);
/* MiniDebugInfo: a compressed file of symbols inside a stripped one. False if there is none. */
bool elf_file_open_embedded(Elf *outer, struct elf_file *file);
/* Unpacks each compressed section of DWARF in place. libelf knows no zstd before version 0.189. */
MUST_CHECK struct pmukit_error *elf_file_unpack_dwarf(struct elf_file *file, const char *path);
/* Gives its descriptor back, of which a recording could need thousands. What was read stays. */
void elf_file_detach(struct elf_file *file);

/* NULL unless the file holds the section's contents. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);
/* A section's data, unpacked if need be. NULL if it has none. */
Elf_Data *elf_section_data(Elf_Scn *section);
/* libelf and libdw then see these bytes, which stay the caller's, as the section's. */
void elf_replace_contents(Elf_Scn *section, void *bytes, size_t size);
/* "" if it has none. */
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);

GElf_Half elf_machine(Elf *elf);
enum arch elf_arch(Elf *elf);
/* False for a separate debug file, whose program headers no longer tell where the code lay. */
bool elf_has_code(Elf *elf);
bool elf_has_symbols(Elf *elf);
bool elf_has_dwarf(Elf *elf);
