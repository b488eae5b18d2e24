#include "symbol/entry_points.h"

#include "symbol/build_id.h"
#include "symbol/demangle.h"
#include "symbol/elf_file.h"
#include "symbol/search.h"
#include <stdio.h>

/* A table may spell a version out, as in memcpy@@GLIBC_2.14. */
static bool is_named(const char *raw, const char *name)
{
	size_t length = strcspn(raw, "@");

	if (!strncmp(raw, name, length) && !name[length])
		return true;
	/* GCC's cold part of a function demangles to its name, and is no entry. */
	if (strstr(raw, ".cold"))
		return false;

	AUTO_FREE char *plain = demangle(raw);

	return plain && !strcmp(plain, name);
}

static uint64_t entry_address(Elf *elf, const GElf_Sym *symbol)
{
	/* Calls from within the binary skip the global entry, and others run on into the local. */
	if (elf_machine(elf) == EM_PPC64)
		return symbol->st_value + PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
	return symbol->st_value;
}

static struct pmukit_error *add_address(Elf *code, uint64_t address, struct file_offsets *offsets)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(code, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr + segment.p_offset;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    address - segment.p_vaddr >= segment.p_filesz)
			continue;
		vector_for_each(known, offsets)
			if (*known == offset)
				return NULL;
		if (offsets->count == MAX_ENTRY_POINTS)
			return error_new(PMUKIT_LIMIT,
			                 "more than the limit of %d functions have that name",
			                 MAX_ENTRY_POINTS);
		return vector_push(offsets, offset);
	}
	return NULL;
}

static struct pmukit_error *search_table(Elf *code, Elf *names, uint32_t type, const char *name,
                                         struct file_offsets *offsets)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section_of_type(names, type, &header);
	Elf_Data *data = section ? elf_section_data(section) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		int kind = GELF_ST_TYPE(symbol.st_info);

		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
		    !is_named(elf_strptr(names, header.sh_link, symbol.st_name) ?: "", name))
			continue;
		if (kind == STT_GNU_IFUNC)
			return error_new(PMUKIT_UNSUPPORTED,
			                 "%s only chooses among variants when the program starts; "
			                 "probe the variant that pmukit report shows",
			                 name);
		TRY(add_address(code, entry_address(code, &symbol), offsets));
	}
	return NULL;
}

static struct pmukit_error *search_debug_file(Elf *code, const char *name,
                                              struct file_offsets *offsets)
{
	char id_text[BUILD_ID_TEXT_SIZE], path[sizeof(DEBUG_ROOT) + 2 * BUILD_ID_TEXT_SIZE];
	AUTO_ELF_FILE struct elf_file debug = { 0 };
	struct build_id id;

	elf_find_build_id(code, &id);
	if (!id.size)
		return NULL;
	build_id_format(&id, id_text);
	snprintf(path, sizeof(path), DEBUG_ROOT "/.build-id/%.2s/%s.debug", id_text, id_text + 2);
	if (access(path, R_OK) != 0)
		return NULL;
	return elf_file_open(path, &debug)
	               ?: search_table(code, debug.elf, SHT_SYMTAB, name, offsets);
}

struct pmukit_error *find_entry_points(const char *path, const char *name,
                                       struct file_offsets *offsets)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(elf_file_open(path, &file));
	TRY(search_table(file.elf, file.elf, SHT_SYMTAB, name, offsets));
	TRY(search_table(file.elf, file.elf, SHT_DYNSYM, name, offsets));
	if (!offsets->count)
		TRY(search_debug_file(file.elf, name, offsets));
	if (offsets->count)
		return NULL;
	return error_new(
		PMUKIT_NOT_FOUND,
		"%s has no function %s: it may be inlined, stripped or in a library; see nm", path,
		name);
}
