#include "symbol/elf_symbols.h"

#include <endian.h>
#include <string.h>
#include <sys/stat.h>

enum section_use {
	SECTION_UNUSED,
	SECTION_WITHOUT_LABELS,
	SECTION_WITH_LABELS,
	SECTION_OF_DESCRIPTORS,
};

struct reader {
	enum symbol_choice choice;
	struct symbol_table *table;
	GElf_Ehdr header;
	/* On big-endian ppc64, a function's symbol names a descriptor that points to the code. */
	const Elf_Data *descriptors;
	uint64_t descriptors_address;
};

struct section_uses VECTOR_OF(enum section_use);

static enum section_use use_of(const struct reader *reader, const GElf_Shdr *header,
                               const char *name)
{
	if (!(header->sh_flags & SHF_ALLOC) ||
	    (reader->choice == SYMBOLS_OF_MODULE && strcmp(name, ".text") != 0))
		return SECTION_UNUSED;
	if (reader->descriptors && strcmp(name, ".opd") == 0)
		return SECTION_OF_DESCRIPTORS;
	return strstr(name, "text") || strstr(name, "data") ? SECTION_WITH_LABELS
	                                                    : SECTION_WITHOUT_LABELS;
}

static struct pmukit_error *list_uses(const struct reader *reader, Elf *elf,
                                      struct section_uses *uses)
{
	GElf_Shdr header;

	TRY(vector_push(uses, SECTION_UNUSED));
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		TRY(vector_push(uses, use_of(reader, &header, elf_section_name(elf, &header))));
	return NULL;
}

/* Arm and RISC-V mark where code and data alternate with "$x", "$d.1" and the like. */
static bool is_mapping_symbol(const struct reader *reader, const char *name)
{
	GElf_Half machine = reader->header.e_machine;

	if (name[0] != '$' || !name[1] || !strchr("adtx", name[1]))
		return false;
	return machine == EM_RISCV ||
	       ((machine == EM_ARM || machine == EM_AARCH64) && (!name[2] || name[2] == '.'));
}

static bool is_wanted(const struct reader *reader, const GElf_Sym *symbol, enum section_use use)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (use == SECTION_UNUSED)
		return false;
	if (reader->choice == SYMBOLS_FOR_DATA)
		return type == STT_OBJECT && symbol->st_size;
	if (type == STT_NOTYPE)
		return use == SECTION_WITH_LABELS && visibility != STV_HIDDEN &&
		       visibility != STV_INTERNAL;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static uint64_t start_of(const struct reader *reader, const GElf_Sym *symbol, enum section_use use)
{
	uint64_t offset = symbol->st_value - reader->descriptors_address, code;

	if (use == SECTION_OF_DESCRIPTORS && offset < reader->descriptors->d_size &&
	    reader->descriptors->d_size - offset >= sizeof(code)) {
		memcpy(&code, (const char *)reader->descriptors->d_buf + offset, sizeof(code));
		return reader->header.e_ident[EI_DATA] == ELFDATA2MSB ? be64toh(code)
		                                                      : le64toh(code);
	}
	/* The lowest bit says that the function is Thumb code. */
	if (reader->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		return symbol->st_value & ~UINT64_C(1);
	return symbol->st_value;
}

/* A file with some 65,000 sections has the symbols' section numbers in a table of their own. */
static Elf_Data *find_wide_indexes(Elf *elf, Elf_Scn *symbols)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section_of_type(elf, SHT_SYMTAB_SHNDX, &header);

	return section && header.sh_link == elf_ndxscn(symbols) ? elf_section_data(section) : NULL;
}

/* They are megabytes in a C++ program, so where it can, this skips libelf's own copy. */
static struct pmukit_error *copy_names(const struct elf_file *file, size_t index,
                                       struct arena *arena, struct interned *names)
{
	Elf_Scn *section = elf_getscn(file->elf, index);
	struct stat status;
	GElf_Shdr header;
	char *copy;

	if (gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB &&
	    !(header.sh_flags & SHF_COMPRESSED) && fstat(file->fd, &status) == 0 &&
	    header.sh_size < MIN((uint64_t)status.st_size, INT32_MAX / 2)) {
		TRY_ALLOC(copy = arena_alloc(arena, 1, header.sh_size + 1));
		if (pread(file->fd, copy, header.sh_size, (off_t)header.sh_offset) ==
		    (ssize_t)header.sh_size)
			*names = (struct interned){ copy, header.sh_size };
		return NULL;
	}

	const Elf_Data *data = elf_section_data(section);

	if (data) {
		TRY_ALLOC(names->bytes = arena_substring(arena, data->d_buf, data->d_size));
		names->length = data->d_size;
	}
	return NULL;
}

static struct pmukit_error *read_table(const struct reader *reader, const struct elf_file *file,
                                       uint32_t type)
{
	Elf *elf = file->elf;
	AUTO_VECTOR struct section_uses uses = { 0 };
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = elf_section_of_type(elf, type, &header);
	Elf_Data *symbols = elf_section_data(section);
	struct interned names = { 0 };
	Elf_Data *wide_indexes = find_wide_indexes(elf, section);
	Elf32_Word index;

	if (!section || !header.sh_size)
		return NULL;
	if (symbols)
		TRY(copy_names(file, header.sh_link, &reader->table->arena, &names));
	if (!names.bytes)
		return error_new(
			PMUKIT_INVALID,
			"its symbol table cannot be read: the file is damaged, or has changed");
	TRY(vector_reserve(&reader->table->entries,
	                   reader->table->entries.count + symbols->d_size / sizeof(symbol)));
	TRY(list_uses(reader, elf, &uses));
	for (int i = 0; gelf_getsymshndx(symbols, wide_indexes, i, &symbol, &index); i++) {
		if (symbol.st_shndx != SHN_XINDEX)
			index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : SHN_UNDEF;
		if (index >= uses.count || !symbol.st_name || symbol.st_name >= names.length)
			continue;

		enum section_use use = uses.items[index];
		struct table_entry entry = {
			.start = start_of(reader, &symbol, use),
			.size = symbol.st_size,
			.name = names.bytes + symbol.st_name,
			.binding = GELF_ST_BIND(symbol.st_info),
			.is_dynamic = type == SHT_DYNSYM,
		};

		if (is_wanted(reader, &symbol, use) && !is_mapping_symbol(reader, entry.name))
			TRY(symbol_table_add(reader->table, entry));
	}
	return NULL;
}

struct pmukit_error *elf_read_symbols(const struct elf_file *file, const struct elf_file *symbols,
                                      enum symbol_choice choice, struct symbol_table *table)
{
	Elf *loaded = file->elf;
	struct reader reader = { .choice = choice, .table = table };
	AUTO_ELF_FILE struct elf_file embedded = { 0 };
	GElf_Shdr header;
	Elf_Scn *descriptors = elf_section_named(loaded, ".opd", &header);

	if (!gelf_getehdr(loaded, &reader.header))
		return NULL;
	if (descriptors && reader.header.e_machine == EM_PPC64) {
		reader.descriptors = elf_rawdata(descriptors, NULL);
		reader.descriptors_address = header.sh_addr;
	}
	if (symbols && symbols->elf) {
		TRY(read_table(&reader, symbols, SHT_SYMTAB));
		return read_table(&reader, symbols, SHT_DYNSYM);
	}
	if (elf_file_open_embedded(loaded, &embedded))
		TRY(read_table(&reader, &embedded, SHT_SYMTAB));
	return read_table(&reader, file, SHT_DYNSYM);
}
