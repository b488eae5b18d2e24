#include "symbol/elf_memory.h"

#include <endian.h>

bool elf_is_swapped(Elf *elf)
{
	const char *ident = elf_getident(elf, NULL);

	return ident && (ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
}

Elf_Scn *elf_section_at(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		if (header.sh_flags & SHF_ALLOC && header.sh_type != SHT_NOBITS &&
		    address - header.sh_addr < header.sh_size)
			return section;
	return NULL;
}

/* A relocation with no symbol adds only the load address. lld leaves zeros in its place. */
static void apply_relocations(Elf *elf, Elf_Data *relocations, struct loaded_section loaded)
{
	bool swap = elf_is_swapped(elf);
	GElf_Rela relocation;

	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t offset = relocation.r_offset - loaded.address, value = relocation.r_addend;

		if (GELF_R_SYM(relocation.r_info) || offset >= loaded.size ||
		    loaded.size - offset < sizeof(value))
			continue;
		value = swap ? __builtin_bswap64(value) : value;
		memcpy(loaded.bytes + offset, &value, sizeof(value));
	}
}

struct loaded_section elf_load_section(Elf *elf, Elf_Scn *section)
{
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct loaded_section){ 0 };

	struct loaded_section loaded = { header.sh_addr, data->d_size, data->d_buf };

	if (!(header.sh_flags & SHF_WRITE) || gelf_getclass(elf) != ELFCLASS64)
		return loaded;
	for (Elf_Scn *other = NULL;
	     (other = elf_nextscn(elf, other)) && gelf_getshdr(other, &header);)
		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			apply_relocations(elf, elf_getdata(other, NULL), loaded);
	return loaded;
}
