/* Finds the parts of the table. An external linker leaves no section or symbol that leads to them.
 */
#include "symbol/go_table.h"

#define HEADER_ALIGNMENT 4
#define GO_1_2_MAGIC 0xfffffffb
#define GO_NOTE_OWNER "Go"
#define MOST_FALSE_HEADERS 16

/* Words of the runtime's moduledata. */
#define MODULE_NAMES 1
#define MODULE_LOWEST_PC 20
#define MODULE_HIGHEST_PC 21
#define MODULE_TEXT 22
/* Releases add fields before `gofunc` and keep the magic number, so each place is tried. */
#define MODULE_FIRST_GOFUNC 38
#define MODULE_LAST_GOFUNC 48

static const uint32_t magics[] = {
	[GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1
};

static struct cursor section_cursor(Elf *elf, struct loaded_section section)
{
	return cursor_over(section.bytes ?: (const uint8_t *)"", section.size, elf_is_swapped(elf));
}

static bool read_header(struct cursor whole, uint64_t address, struct go_table *table)
{
	struct cursor header = whole;
	uint32_t magic = cursor_u32(&header);
	struct cursor *parts[] = { &table->names, &table->unit_files, &table->file_names,
		                   &table->value_tables, &table->functions };
	size_t format = 0;

	while (format < ARRAY_SIZE(magics) && magic != magics[format])
		format++;
	if (format == ARRAY_SIZE(magics) || cursor_u16(&header))
		return false;
	*table = (struct go_table){ .format = format, .address = address };
	table->instruction_size = cursor_byte(&header);

	unsigned word = table->pointer_size = cursor_byte(&header);
	uint64_t count = cursor_word(&header, word), earlier = 0;

	cursor_word(&header, word); /* The number of files. */
	if (format >= GO_1_18)
		table->text = cursor_word(&header, word);
	array_for_each(part, parts) {
		uint64_t offset = cursor_word(&header, word);

		**part = cursor_from(whole, offset);
		if (offset <= earlier || (*part)->overran)
			return false;
		if (part != parts)
			part[-1]->end = (*part)->at;
		earlier = offset;
	}
	if ((word != 4 && word != 8) || !table->instruction_size || table->instruction_size > 4 ||
	    count >= cursor_left(&table->functions) / 8)
		return false;
	table->names_address = address + (table->names.at - whole.at);
	table->function_count = count;
	return count;
}

static uint64_t module_word(const struct go_table *table, struct cursor module, uint64_t index)
{
	module = cursor_from(module, index * table->pointer_size);
	return cursor_word(&module, table->pointer_size);
}

/* It starts with the addresses of the table and of the table's names. */
static bool find_module_in(struct cursor data, struct go_table *table)
{
	for (; cursor_left(&data); cursor_take(&data, table->pointer_size)) {
		if (module_word(table, data, 0) == table->address &&
		    module_word(table, data, MODULE_NAMES) == table->names_address) {
			table->module = data;
			return true;
		}
	}
	return false;
}

static bool holds_data(const GElf_Shdr *header)
{
	return header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_ALLOC &&
	       !(header->sh_flags & SHF_EXECINSTR);
}

static bool find_module(Elf *elf, struct go_table *table)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		if (holds_data(&header) && header.sh_flags & SHF_WRITE &&
		    !strstr(elf_section_name(elf, &header), ".rel.ro") &&
		    find_module_in(section_cursor(elf, elf_load_section(elf, section)), table))
			return true;
	return false;
}

/* A program may also carry another's table as data, so only one that the runtime uses counts. */
static bool find_table(Elf *elf, const char *name_part, struct go_table *table)
{
	int tries_left = MOST_FALSE_HEADERS;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!holds_data(&header) || !strstr(elf_section_name(elf, &header), name_part))
			continue;

		struct cursor rest = section_cursor(elf, elf_load_section(elf, section));

		for (uint64_t address = header.sh_addr; cursor_left(&rest) && tries_left;
		     address += HEADER_ALIGNMENT, cursor_take(&rest, HEADER_ALIGNMENT)) {
			if (!read_header(rest, address, table))
				continue;
			if (find_module(elf, table))
				return true;
			tries_left--;
		}
	}
	return false;
}

/* llvm-strip 14 garbles the names of a Go program's sections, so its note counts too. */
static bool is_of_go(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_section_name(elf, &header);
		const Elf_Data *note =
			header.sh_type == SHT_NOTE ? elf_rawdata(section, NULL) : NULL;

		if (strcmp(name, ".noptrdata") == 0 ||
		    (note && note->d_size > sizeof(GElf_Nhdr) + sizeof(GO_NOTE_OWNER) &&
		     !memcmp((char *)note->d_buf + sizeof(GElf_Nhdr), GO_NOTE_OWNER,
		             sizeof(GO_NOTE_OWNER))))
			return true;
	}
	return false;
}

static struct pmukit_error *explain_absence(Elf *elf)
{
	GElf_Shdr header;
	struct cursor start = section_cursor(
		elf, elf_load_section(elf, elf_section_named(elf, ".gopclntab", &header)));

	if (cursor_u32(&start) == GO_1_2_MAGIC)
		return error_new(PMUKIT_UNSUPPORTED, "it is stripped, and from before Go 1.16");
	return error_new(PMUKIT_UNSUPPORTED, "it is stripped, and its Go function table is "
	                                     "obfuscated, damaged or of a later format");
}

struct pmukit_error *go_table_open(Elf *elf, struct go_table *table)
{
	*table = (struct go_table){ 0 };
	if (!is_of_go(elf))
		return NULL;
	if (!find_table(elf, "gopclntab", table) && !find_table(elf, ".rel.ro", table) &&
	    !find_table(elf, "", table)) {
		*table = (struct go_table){ 0 };
		return explain_absence(elf);
	}
	/* Since Go 1.26 the header no longer has it. */
	if (table->format >= GO_1_18)
		table->text = module_word(table, table->module, MODULE_TEXT);
	if (go_function_start(table, 0) == module_word(table, table->module, MODULE_LOWEST_PC) &&
	    go_function_start(table, table->function_count) ==
	            module_word(table, table->module, MODULE_HIGHEST_PC))
		return NULL;
	*table = (struct go_table){ 0 };
	return error_new(PMUKIT_UNSUPPORTED,
	                 "it is stripped, and its Go code does not lie in one piece");
}

bool go_table_find_inline_trees(Elf *elf, struct go_table *table)
{
	/* Here they have whole addresses. */
	if (table->format == GO_1_16)
		return go_inline_trees_fit(elf, table);
	for (int word = MODULE_FIRST_GOFUNC; word <= MODULE_LAST_GOFUNC; word++) {
		table->function_data = module_word(table, table->module, word);
		if (go_inline_trees_fit(elf, table))
			return true;
	}
	return false;
}
