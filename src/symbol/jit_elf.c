#include "symbol/jit_elf.h"

#include "perfdata/writer_bytes.h"
#include "symbol/elf_maker.h"
#include "symbol/jit.h"
#include "symbol/store.h"
#include <dwarf.h>
#include <endian.h>
#include <zlib.h>

#define DWARF_VERSION 4
#define IS_BIG_ENDIAN (BYTE_ORDER == BIG_ENDIAN)

/* The sections, in their order in the file. */
enum jit_section {
	JIT_NO_SECTION,
	JIT_CODE,
	JIT_FRAMES,
	JIT_SYMBOLS,
	JIT_SYMBOL_NAMES,
	JIT_UNIT,
	JIT_ABBREVIATIONS,
	JIT_LINES,
	JIT_BUILD_ID,
	JIT_SECTION_NAMES,
	JIT_SECTION_COUNT,
};

static const struct {
	const char *name;
	Elf64_Shdr header;
} section_kinds[JIT_SECTION_COUNT] = {
	[JIT_NO_SECTION] = { "", { .sh_type = SHT_NULL } },
	[JIT_CODE] = { ".text",
	               { .sh_type = SHT_PROGBITS,
	                 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
	                 .sh_addr = JIT_ELF_CODE_OFFSET } },
	[JIT_FRAMES] = { ".eh_frame", { .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC } },
	[JIT_SYMBOLS] = { ".symtab",
	                  { .sh_type = SHT_SYMTAB,
	                    .sh_link = JIT_SYMBOL_NAMES,
	                    .sh_info = 1,
	                    .sh_entsize = sizeof(Elf64_Sym) } },
	[JIT_SYMBOL_NAMES] = { ".strtab", { .sh_type = SHT_STRTAB } },
	[JIT_UNIT] = { ".debug_info", { .sh_type = SHT_PROGBITS } },
	[JIT_ABBREVIATIONS] = { ".debug_abbrev", { .sh_type = SHT_PROGBITS } },
	[JIT_LINES] = { ".debug_line", { .sh_type = SHT_PROGBITS } },
	[JIT_BUILD_ID] = { ".note.gnu.build-id", { .sh_type = SHT_NOTE, .sh_addralign = 4 } },
	[JIT_SECTION_NAMES] = { ".shstrtab", { .sh_type = SHT_STRTAB } },
};

/* A section that stays empty is left out. */
struct jit_sections {
	struct text contents[JIT_SECTION_COUNT];
	uint64_t frames_address;
};

static void jit_sections_free(struct jit_sections *sections)
{
	array_for_each(section, sections->contents)
		text_free(section);
}

/* In its signed form, which for a number that is not negative is also a valid unsigned one. */
static void put_leb128(struct text *bytes, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		text_add_char(bytes, (char)((value & 0x7f) | 0x80));
	text_add_char(bytes, (char)(value & 0x7f));
}

static void put_step(struct text *program, char opcode, int64_t operand)
{
	text_add_char(program, opcode);
	put_leb128(program, operand);
}

static void put_unit(struct text *section, const struct text *body)
{
	uint16_t version = DWARF_VERSION;

	put_u32(section, sizeof(version) + body->length);
	text_add_bytes(section, &version, sizeof(version));
	text_add_bytes(section, text_string(body), body->length);
	section->failed |= body->failed;
}

static struct pmukit_error *put_lines(struct text *section, const struct jit_code *code)
{
	/* Instruction size, operations, is_stmt, line base and range, and the first special opcode;
	 * then the operands of each standard one, and no folders. */
	static const char parameters[] = { 1, 1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0 };
	AUTO(intern_table_free) struct intern_table files = { 0 };
	AUTO_TEXT struct text header = { 0 };
	AUTO_TEXT struct text program = { 0 };
	AUTO_TEXT struct text body = { 0 };
	struct jit_line last = { .line = 1 };

	text_add_bytes(&program, (char[]){ 0, 1 + sizeof(uint64_t), DW_LNE_set_address }, 3);
	put_u64(&program, JIT_ELF_CODE_OFFSET);
	vector_for_each(line, &code->lines) {
		const char *name = line->file ?: "??";
		uint32_t file;

		if (line->offset >= code->symbol.size)
			break;
		TRY(intern_add(&files, name, strlen(name), &file));
		put_step(&program, DW_LNS_set_file, file + 1);
		put_step(&program, DW_LNS_advance_pc, (int64_t)(line->offset - last.offset));
		put_step(&program, DW_LNS_advance_line, (int64_t)line->line - last.line);
		text_add_char(&program, DW_LNS_copy);
		last = *line;
	}
	put_step(&program, DW_LNS_advance_pc, (int64_t)(code->symbol.size - last.offset));
	text_add_bytes(&program, (char[]){ 0, 1, DW_LNE_end_sequence }, 3);
	text_add_bytes(&header, parameters, sizeof(parameters));
	vector_for_each(name, &files.keys) {
		put_padded(&header, name->bytes, 1);
		put_zeros(&header, 3); /* Its folder, time and size. */
	}
	put_zeros(&header, 1);
	put_u32(&body, header.length);
	text_add_bytes(&body, text_string(&header), header.length);
	text_add_bytes(&body, text_string(&program), program.length);
	put_unit(section, &body);
	return text_check(&header) ?: text_check(&program);
}

static void put_entry(struct text *body, char abbreviation, const char *name, uint64_t size)
{
	text_add_char(body, abbreviation);
	put_padded(body, name, 1);
	put_u64(body, JIT_ELF_CODE_OFFSET);
	put_u64(body, size);
}

static struct pmukit_error *put_dwarf(struct text *sections, const struct jit_code *code)
{
	// clang-format off
	static const char abbreviations[] = {
		1, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_name, DW_FORM_string, DW_AT_low_pc,
		DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
		2, DW_TAG_subprogram, DW_CHILDREN_no, DW_AT_name, DW_FORM_string, DW_AT_low_pc,
		DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0,
		0,
	};
	// clang-format on
	AUTO_TEXT struct text body = { 0 };

	put_u32(&body, 0); /* Where its abbreviations are. */
	text_add_char(&body, sizeof(uint64_t));
	put_entry(&body, 1, code->lines.items->file ?: "??", code->symbol.size);
	put_u32(&body, 0); /* Where its lines are. */
	put_entry(&body, 2, code->symbol.raw_name, code->symbol.size);
	put_zeros(&body, 1);
	put_unit(&sections[JIT_UNIT], &body);
	text_add_bytes(&sections[JIT_ABBREVIATIONS], abbreviations, sizeof(abbreviations));
	return put_lines(&sections[JIT_LINES], code);
}

/* The table finds its function relative to itself, and runtimes differ in how far away it is. */
static struct pmukit_error *put_frames(struct jit_sections *sections, struct interned table,
                                       uint16_t machine)
{
	AUTO_VECTOR struct function_bounds_vector functions = { 0 };
	AUTO_TEXT struct text image = { 0 };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	GElf_Shdr header;

	elf_make_headers(&image, machine, IS_BIG_ENDIAN,
	                 &(struct made_section){ ".eh_frame", table.length }, 1);
	text_add_bytes(&image, table.bytes, table.length);
	TRY(text_check(&image));
	TRY(elf_file_open_image(image.data, image.length, &file));
	TRY(eh_frame_read_bounds(file.elf, &functions));
	if (functions.count != 1 || !elf_section_named(file.elf, ".eh_frame", &header))
		return NULL;
	sections->frames_address = JIT_ELF_CODE_OFFSET + header.sh_addr - functions.items->start;
	text_add_bytes(&sections->contents[JIT_FRAMES], table.bytes, table.length);
	return NULL;
}

static void put_symbol(struct text *sections, const struct symbol *symbol)
{
	Elf64_Sym symbols[2] = { [1] = { .st_name = 1,
		                         .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
		                         .st_shndx = JIT_CODE,
		                         .st_value = JIT_ELF_CODE_OFFSET,
		                         .st_size = symbol->size } };

	text_add_bytes(&sections[JIT_SYMBOLS], symbols, sizeof(symbols));
	put_zeros(&sections[JIT_SYMBOL_NAMES], 1);
	put_padded(&sections[JIT_SYMBOL_NAMES], symbol->raw_name, 1);
}

static void put_build_id_note(struct text *sections, struct build_id *id)
{
	const enum jit_section hashed[] = { JIT_CODE, JIT_SYMBOLS, JIT_SYMBOL_NAMES, JIT_LINES,
		                            JIT_FRAMES };
	Elf64_Nhdr note = { sizeof(ELF_NOTE_GNU), MAX_BUILD_ID, NT_GNU_BUILD_ID };

	_Static_assert(ARRAY_SIZE(hashed) * sizeof(uint32_t) == MAX_BUILD_ID, "a sum of each");
	id->size = 0;
	array_for_each(number, hashed) {
		const struct text *section = &sections[*number];
		uint32_t sum = crc32_z(1, (const Bytef *)text_string(section), section->length);

		memcpy(id->bytes + id->size, &sum, sizeof(sum));
		id->size += sizeof(sum);
	}
	text_add_bytes(&sections[JIT_BUILD_ID], &note, sizeof(note));
	put_padded(&sections[JIT_BUILD_ID], ELF_NOTE_GNU, 1);
	text_add_bytes(&sections[JIT_BUILD_ID], id->bytes, id->size);
}

static struct pmukit_error *assemble(struct jit_sections *sections, uint16_t machine,
                                     struct text *file)
{
	struct text *names = &sections->contents[JIT_SECTION_NAMES];
	uint64_t code_size = sections->contents[JIT_CODE].length;
	Elf64_Shdr headers[JIT_SECTION_COUNT] = { 0 };
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr code;
	} start = { .file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
		                           IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		              .e_type = ET_DYN,
		              .e_machine = machine,
		              .e_version = EV_CURRENT,
		              .e_phoff = sizeof(Elf64_Ehdr),
		              .e_ehsize = sizeof(Elf64_Ehdr),
		              .e_phentsize = sizeof(Elf64_Phdr),
		              .e_phnum = 1,
		              .e_shentsize = sizeof(Elf64_Shdr),
		              .e_shnum = JIT_SECTION_COUNT,
		              .e_shstrndx = JIT_SECTION_NAMES },
		    .code = { PT_LOAD, PF_R | PF_X, JIT_ELF_CODE_OFFSET, JIT_ELF_CODE_OFFSET,
		              JIT_ELF_CODE_OFFSET, code_size, code_size, 1 } };

	put_zeros(file, JIT_ELF_CODE_OFFSET);
	put_zeros(names, 1);
	for (size_t i = 0; i < JIT_SECTION_COUNT; i++) {
		const struct text *section = &sections->contents[i];

		if (!section->length)
			continue;
		headers[i] = section_kinds[i].header;
		headers[i].sh_name = names->length;
		put_padded(names, section_kinds[i].name, 1);
		headers[i].sh_offset = file->length;
		headers[i].sh_size = section->length;
		text_add_bytes(file, section->data, section->length);
		put_zeros(file, -file->length % sizeof(uint64_t));
	}
	headers[JIT_FRAMES].sh_addr = sections->frames_address;
	start.file.e_shoff = file->length;
	text_add_bytes(file, headers, sizeof(headers));
	array_for_each(section, sections->contents)
		TRY(text_check(section));
	TRY(text_check(file));
	memcpy(file->data, &start, sizeof(start));
	return NULL;
}

struct pmukit_error *jit_make_elf(const struct symbol_store *store, const struct binary *binary,
                                  const struct jit_code *code, struct text *file,
                                  struct build_id *id)
{
	const struct jit_dump *dump = jit_dump_of(binary);
	uint16_t machine = dump->machine ?: elf_machine_of_arch(store->header->arch);
	AUTO(jit_sections_free) struct jit_sections sections = { 0 };
	struct function_code bytes = { 0 };
	struct pmukit_error *error = jit_read_code(store, binary, &code->symbol, &bytes);

	sections.contents[JIT_CODE] = bytes.bytes;
	TRY(error);
	put_symbol(sections.contents, &code->symbol);
	if (code->lines.count)
		TRY(put_dwarf(sections.contents, code));
	if (code->frames_plus_one)
		TRY(put_frames(&sections, dump->eh_frames.keys.items[code->frames_plus_one - 1],
		               machine));
	put_build_id_note(sections.contents, id);
	return assemble(&sections, machine, file);
}
