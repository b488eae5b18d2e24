#include "symbol/elf_maker.h"

#include <libelf.h>

/* So that what a section places relative to itself does not wrap around. */
#define SECTION_ADDRESS BIT(40)

static void add_converted(struct text *file, void *header, size_t size, Elf_Type type,
                          unsigned byte_order)
{
	Elf_Data data = {
		.d_buf = header, .d_type = type, .d_version = EV_CURRENT, .d_size = size
	};

	elf64_xlatetof(&data, &data, byte_order);
	text_add_bytes(file, header, size);
}

static void add_section(struct text *file, Elf64_Shdr header, unsigned byte_order)
{
	add_converted(file, &header, sizeof(header), ELF_T_SHDR, byte_order);
}

void elf_make_headers(struct text *file, uint16_t machine, bool big_endian,
                      const struct made_section *sections, size_t count)
{
	unsigned char order = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	/* The first section is always empty, and the second holds the names. */
	Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order,
		                           EV_CURRENT },
		              .e_type = ET_REL,
		              .e_machine = machine,
		              .e_version = EV_CURRENT,
		              .e_shoff = sizeof(header),
		              .e_ehsize = sizeof(header),
		              .e_shentsize = sizeof(Elf64_Shdr),
		              .e_shnum = 2 + count,
		              .e_shstrndx = 1 };
	Elf64_Shdr names = { .sh_type = SHT_STRTAB,
		             .sh_offset = sizeof(header) + header.e_shnum * sizeof(names),
		             .sh_size = 1 };

	for (size_t i = 0; i < count; i++)
		names.sh_size += strlen(sections[i].name) + 1;

	Elf64_Shdr next = { .sh_name = 1,
		            .sh_addr = SECTION_ADDRESS,
		            .sh_type = SHT_PROGBITS,
		            .sh_offset = names.sh_offset + names.sh_size };

	elf_version(EV_CURRENT);
	add_converted(file, &header, sizeof(header), ELF_T_EHDR, order);
	add_section(file, (Elf64_Shdr){ 0 }, order);
	add_section(file, names, order);
	for (size_t i = 0; i < count; i++) {
		next.sh_size = sections[i].size;
		add_section(file, next, order);
		next.sh_name += strlen(sections[i].name) + 1;
		next.sh_offset += next.sh_size;
	}
	text_add_char(file, '\0');
	for (size_t i = 0; i < count; i++)
		text_add_bytes(file, sections[i].name, strlen(sections[i].name) + 1);
}

uint16_t elf_machine_of_arch(enum arch arch)
{
	static const uint16_t machines[] = { [ARCH_X86] = EM_X86_64,
		                             [ARCH_ARM64] = EM_AARCH64,
		                             [ARCH_POWERPC] = EM_PPC64,
		                             [ARCH_S390] = EM_S390,
		                             [ARCH_RISCV] = EM_RISCV };

	return arch < ARRAY_SIZE(machines) ? machines[arch] : EM_NONE;
}
