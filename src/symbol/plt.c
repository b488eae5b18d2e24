/*
 * Each stub jumps through a slot of the global offset table, and the relocation of that slot names
 * the function. Decoding the jump holds for every linker's layout; counting stubs does not.
 */
#include "symbol/plt.h"

#include <endian.h>
#include <string.h>

/* Each stub has a copy of its name. */
#define LONGEST_NAME 4096

static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct stub {
	uint64_t slot, start, size;
};

struct stub_vector VECTOR_OF(struct stub);

/* A section from some place on. */
struct code {
	const uint8_t *bytes;
	size_t left;
	uint64_t address;
};

static bool skip_bytes(struct code *code, const char *bytes, size_t size)
{
	if (code->left < size || memcmp(code->bytes, bytes, size) != 0)
		return false;
	*code = (struct code){ code->bytes + size, code->left - size, code->address + size };
	return true;
}

#define SKIP(code, literal) skip_bytes(code, literal, sizeof(literal) - 1)

static uint32_t word_at(const struct code *code, size_t offset)
{
	uint32_t word = 0;

	if (offset + sizeof(word) <= code->left)
		memcpy(&word, code->bytes + offset, sizeof(word));
	return word;
}

/* Each decoder gives the slot, or 0 if no stub starts here. */
static uint64_t decode_x86_64(struct code code)
{
	SKIP(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	SKIP(&code, "\xf2");             /* bnd */
	if (!SKIP(&code, "\xff\x25"))    /* jmp *offset(%rip) */
		return 0;
	return code.address + 4 + (int32_t)le32toh(word_at(&code, 0));
}

static uint64_t decode_i386(struct code code, uint64_t offset_table)
{
	SKIP(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (SKIP(&code, "\xff\x25"))     /* jmp *address */
		return le32toh(word_at(&code, 0));
	if (SKIP(&code, "\xff\xa3")) /* jmp *offset(%ebx) */
		return (uint32_t)(offset_table + le32toh(word_at(&code, 0)));
	return 0;
}

static uint64_t decode_s390(struct code code)
{
	if (!SKIP(&code, "\xc0\x10")) /* larl %r1, halfwords */
		return 0;
	return code.address - 2 + 2 * (int64_t)(int32_t)be32toh(word_at(&code, 0));
}

static uint64_t decode_arm64(struct code code, uint64_t *size)
{
	bool has_landing_pad = SKIP(&code, "\x5f\x24\x03\xd5"); /* bti c */
	uint32_t page = le32toh(word_at(&code, 0)), load = le32toh(word_at(&code, 4));

	/* adrp x16, pages; ldr x17, [x16, offset] */
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;

	bool authenticates = le32toh(word_at(&code, 12)) == 0xd503219f; /* autia1716 */
	uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);

	*size = has_landing_pad || authenticates ? 24 : 16;
	pages = (pages ^ BIT(20)) - BIT(20);
	return (code.address & ~BITS(0, 11)) + (pages << 12) + (load >> 10 & BITS(0, 11)) * 8;
}

static uint64_t offset_table_address(Elf *elf)
{
	GElf_Shdr header;

	return elf_section_named(elf, ".got.plt", &header) ||
	                       elf_section_named(elf, ".got", &header)
	               ? header.sh_addr
	               : 0;
}

static struct pmukit_error *decode_section(Elf *elf, const char *name, struct stub_vector *stubs)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_rawdata(elf_section_named(elf, name, &header), NULL);
	uint64_t offset_table = offset_table_address(elf);
	GElf_Half machine = elf_machine(elf);

	for (size_t at = 0; data && at < data->d_size;) {
		struct code code = { (const uint8_t *)data->d_buf + at, data->d_size - at,
			             header.sh_addr + at };
		/* Stubs that need no lazy binding are half as long on x86. */
		struct stub stub = { 0, code.address,
			             header.sh_entsize == 8 || header.sh_addralign == 8 ? 8 : 16 };

		if (machine == EM_X86_64) {
			stub.slot = decode_x86_64(code);
		} else if (machine == EM_386) {
			stub.slot = decode_i386(code, offset_table);
		} else if (machine == EM_S390) {
			stub.size = 32;
			stub.slot = decode_s390(code);
		} else if (machine == EM_AARCH64) {
			stub.size = 4;
			stub.slot = decode_arm64(code, &stub.size);
		}
		if (stub.slot)
			TRY(vector_push(stubs, stub));
		at += stub.size;
	}
	return NULL;
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct stub *)a)->slot, ((const struct stub *)b)->slot);
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

/* `*name` is NULL if it is not known. */
static struct pmukit_error *target_name(Elf *elf, Elf_Scn *symbols, const GElf_Rela *relocation,
                                        struct symbol_table *functions, const char **name)
{
	struct symbol *resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	*name = NULL;
	if (!GELF_R_SYM(relocation->r_info)) {
		TRY(symbol_table_find(functions, relocation->r_addend, &resolver));
		if (resolver && resolver->start == (uint64_t)relocation->r_addend)
			*name = resolver->raw_name;
	} else if (gelf_getshdr(symbols, &header) &&
	           gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info),
	                       &symbol)) {
		*name = elf_strptr(elf, header.sh_link, symbol.st_name);
	}
	return NULL;
}

static struct pmukit_error *name_stubs(Elf *elf, Elf_Scn *section, const struct stub_vector *found,
                                       struct symbol_table *functions, struct symbol_table *stubs)
{
	GElf_Shdr header;
	GElf_Rela relocation;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
		return NULL;

	Elf_Data *data = elf_getdata(section, NULL);

	for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
		const struct stub *stub =
			bsearch(&(struct stub){ .slot = relocation.r_offset }, found->items,
		                found->count, sizeof(*stub), compare_slots);
		const char *name = NULL;

		if (stub)
			TRY(target_name(elf, elf_getscn(elf, header.sh_link), &relocation,
			                functions, &name));
		if (!name || strnlen(name, LONGEST_NAME + 1) > LONGEST_NAME)
			continue;
		TRY_ALLOC(name = arena_printf(&stubs->arena, "%.*s@plt", (int)strcspn(name, "@"),
		                              name));
		TRY(symbol_table_add(stubs, (struct table_entry){ .start = stub->start,
		                                                  .size = stub->size,
		                                                  .name = name }));
	}
	return NULL;
}

struct pmukit_error *plt_read_stubs(Elf *elf, struct symbol_table *functions,
                                    struct symbol_table *stubs)
{
	AUTO_VECTOR struct stub_vector found = { 0 };

	array_for_each(name, section_names)
		TRY(decode_section(elf, *name, &found));
	vector_sort(&found, compare_slots);
	for (Elf_Scn *section = NULL; found.count && (section = elf_nextscn(elf, section));)
		TRY(name_stubs(elf, section, &found, functions, stubs));
	return NULL;
}

struct pmukit_error *plt_read_sections(Elf *elf, struct symbol_table *sections)
{
	GElf_Shdr header;

	array_for_each(name, section_names)
		if (elf_section_named(elf, *name, &header) && header.sh_size)
			TRY(symbol_table_add(sections,
			                     (struct table_entry){ .start = header.sh_addr,
			                                           .size = header.sh_size,
			                                           .name = *name }));
	return NULL;
}
