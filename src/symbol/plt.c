/*
 * Each stub jumps through a slot of the global offset table, and the relocation of that slot names
 * the function. Decoding the jump holds for every linker's layout; counting stubs does not.
 */
#include "symbol/plt.h"

#include "base/scan.h"
#include <endian.h>
#include <string.h>

/* Each stub has a copy of its name. */
#define LONGEST_NAME 4096
#define RETPOLINE_LOAD "\x4c\x8b\x1d" /* mov offset(%rip), %r11 */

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

static void skip_word(struct code *code)
{
	size_t size = MIN(code->left, sizeof(uint32_t));

	*code = (struct code){ code->bytes + size, code->left - size, code->address + size };
}

/* Each decoder gives the slot, or 0 if no stub starts here. */
static uint64_t decode_x86_64(struct code code)
{
	SKIP(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (SKIP(&code, "\x41\xbb"))     /* mov $index, %r11d: mold */
		skip_word(&code);
	SKIP(&code, "\xf2");                                          /* bnd */
	if (!SKIP(&code, "\xff\x25") && !SKIP(&code, RETPOLINE_LOAD)) /* jmp *offset(%rip) */
		return 0;
	return code.address + 4 + (int32_t)le32toh(word_at(&code, 0));
}

static uint64_t decode_i386(struct code code, uint64_t offset_table)
{
	SKIP(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (SKIP(&code, "\xb9"))         /* mov $index, %ecx: mold */
		skip_word(&code);
	if (SKIP(&code, "\xff\x25")) /* jmp *address */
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

static uint64_t decode_riscv(struct code code)
{
	uint32_t upper = le32toh(word_at(&code, 0)), load = le32toh(word_at(&code, 4));

	/* auipc t3, upper; ld or lw t3, lower(t3) */
	if ((upper & 0xfff) != 0xe17 || (load & 0xfefff) != 0xe2e03)
		return 0;
	return code.address + (int32_t)(upper & ~0xfffU) + ((int32_t)load >> 20);
}

static uint64_t decode_arm(struct code code, uint64_t *size)
{
	uint32_t slot = code.address + 8, word;
	size_t at = 0;

	/* add ip, pc, part; add ip, ip, part, once or twice; ldr pc, [ip, part]! */
	for (; at < 12 &&
	       ((word = le32toh(word_at(&code, at))) & ~0xfffU) == (at ? 0xe28cc000 : 0xe28fc000);
	     at += 4) {
		unsigned rotation = (word >> 8 & 15) * 2;

		slot += (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
	}
	word = le32toh(word_at(&code, at));
	if (!at || (word & ~0xfffU) != 0xe5bcf000)
		return 0;
	*size = at + 4;
	return slot + (word & 0xfff);
}

/* Zeros if there is no such section. A debug file has the header without the contents. */
static GElf_Shdr header_of(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    strcmp(elf_section_name(elf, &header), name) == 0)
			return header;
	return (GElf_Shdr){ 0 };
}

/* There %ebx points to .got, and for other linkers to .got.plt. */
static bool is_by_mold_i386(Elf *elf)
{
	const Elf_Data *data = elf_rawdata(elf_section_named(elf, ".plt", &(GElf_Shdr){ 0 }), NULL);
	struct code code = { .bytes = data ? data->d_buf : NULL, .left = data ? data->d_size : 0 };

	return SKIP(&code, "\xf3\x0f\x1e\xfb\x51"); /* endbr32; push %ecx */
}

/* With no stub there, the size is the step to the next place where one may start. */
static struct stub decode_stub(GElf_Half machine, struct code code, uint64_t offset_table)
{
	struct stub stub = { .start = code.address, .size = 4 };

	switch (machine) {
	case EM_X86_64:
		return (struct stub){ decode_x86_64(code), code.address, 8 };
	case EM_386:
		return (struct stub){ decode_i386(code, offset_table), code.address, 8 };
	case EM_S390:
		return (struct stub){ decode_s390(code), code.address, 16 };
	case EM_RISCV:
		return (struct stub){ decode_riscv(code), code.address, 16 };
	case EM_AARCH64:
		stub.slot = decode_arm64(code, &stub.size);
		break;
	case EM_ARM:
		stub.slot = decode_arm(code, &stub.size);
		break;
	}
	return stub;
}

/* Linkers differ in how long they make a stub, so each reaches to the next, up to this. */
static uint64_t longest_stub(GElf_Half machine, struct code code)
{
	return machine == EM_S390 || (machine == EM_X86_64 && SKIP(&code, RETPOLINE_LOAD)) ? 32
	                                                                                   : 16;
}

static struct pmukit_error *decode_section(Elf *elf, const char *name, struct stub_vector *stubs)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_rawdata(elf_section_named(elf, name, &header), NULL);
	GElf_Shdr tables[] = { header_of(elf, ".got.plt"), header_of(elf, ".got") };
	uint64_t offset_table = tables[!tables[0].sh_addr || is_by_mold_i386(elf)].sh_addr;
	GElf_Half machine = elf_machine(elf);
	uint64_t latest_end = 0;

	for (size_t at = 0; data && at < data->d_size;) {
		struct code code = { (const uint8_t *)data->d_buf + at, data->d_size - at,
			             header.sh_addr + at };
		struct stub stub = decode_stub(machine, code, offset_table);

		/* The middle of a stub may look like the start of another, but leads nowhere. */
		if (stub.slot && (stub.slot - tables[0].sh_addr < tables[0].sh_size ||
		                  stub.slot - tables[1].sh_addr < tables[1].sh_size)) {
			TRY(vector_push(stubs, stub));
			latest_end = at + longest_stub(machine, code);
		} else if (at < latest_end) {
			vector_last(stubs)->size += stub.size;
		}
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
		if (relocation.r_offset < found->items->slot ||
		    relocation.r_offset > vector_last(found)->slot)
			continue;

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

struct pmukit_error *plt_read_stubs(Elf *elf, bool of_jump_slots, struct symbol_table *functions,
                                    struct symbol_table *stubs)
{
	AUTO_VECTOR struct stub_vector found = { 0 };
	GElf_Shdr header;

	array_for_each(name, section_names)
		TRY(decode_section(elf, *name, &found));
	vector_sort(&found, compare_slots);
	for (Elf_Scn *section = NULL; found.count && (section = elf_nextscn(elf, section)) &&
	                              gelf_getshdr(section, &header);)
		if (has_suffix(elf_section_name(elf, &header), "plt") == of_jump_slots)
			TRY(name_stubs(elf, section, &found, functions, stubs));
	return NULL;
}

struct pmukit_error *plt_read_sections(Elf *elf, struct symbol_table *sections)
{
	array_for_each(name, section_names) {
		GElf_Shdr header = header_of(elf, *name);

		if (header.sh_size)
			TRY(symbol_table_add(sections,
			                     (struct table_entry){ .start = header.sh_addr,
			                                           .size = header.sh_size,
			                                           .name = *name }));
	}
	return NULL;
}
