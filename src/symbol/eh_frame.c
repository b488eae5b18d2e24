#include "symbol/eh_frame.h"

#include "base/bisect.h"
#include "base/radix_sort.h"
#include "symbol/elf_memory.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

#define FORMAT_BITS 0x0f

struct frame_section {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
	bool swap;
};

/* An unknown format overruns. */
static uint64_t take_encoded(const struct frame_section *section, struct cursor *cursor,
                             uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return cursor_word(cursor, section->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor->overran = true;
		return 0;
	}
}

/* How the entries that share the CIE at that offset give their addresses. */
static uint8_t address_encoding(const struct frame_section *section, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(section->ident, section->data, true, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	if (entry.cie.augmentation[0] != 'z' || !entry.cie.augmentation_data)
		return DW_EH_PE_absptr;

	struct cursor data = cursor_over(entry.cie.augmentation_data,
	                                 entry.cie.augmentation_data_size, section->swap);

	for (const char *letter = entry.cie.augmentation + 1; *letter && !data.overran; letter++) {
		if (*letter == 'R')
			return cursor_byte(&data);
		if (*letter == 'P')
			take_encoded(section, &data, cursor_byte(&data));
		else if (*letter == 'L')
			cursor_byte(&data);
	}
	return data.overran ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static struct function_bounds bounds_of(const struct frame_section *section, const Dwarf_FDE *entry,
                                        uint8_t encoding)
{
	struct cursor fields = cursor_over(entry->start, entry->end - entry->start, section->swap);
	uint64_t start = take_encoded(section, &fields, encoding);
	uint64_t size = take_encoded(section, &fields, encoding);
	uint8_t base = encoding & ~FORMAT_BITS;

	if (base == DW_EH_PE_pcrel)
		start += section->address + (entry->start - (const uint8_t *)section->data->d_buf);
	if (fields.overran || (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr) || !start)
		size = 0;
	return (struct function_bounds){ .start = start, .size = size };
}

/* From an address to the end of its segment. */
static Elf_Data *read_loaded(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && offset < segment.p_filesz)
			return elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + offset),
			                            segment.p_filesz - offset, ELF_T_BYTE);
	}
	return NULL;
}

/* With no section headers, only .eh_frame_hdr leads to it. */
static void find_by_segments(Elf *elf, struct frame_section *section)
{
	GElf_Phdr segment = { 0 };

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(elf, i, &segment))
			return;

	const Elf_Data *index = read_loaded(elf, segment.p_vaddr);
	struct cursor fields =
		cursor_over(index ? index->d_buf : "", index ? index->d_size : 0, section->swap);
	uint8_t version = cursor_byte(&fields), encoding = cursor_byte(&fields);

	cursor_u16(&fields); /* The encodings of the index itself. */
	section->address = segment.p_vaddr + 4 + take_encoded(section, &fields, encoding);
	if (version == 1 && (encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel && !fields.overran)
		section->data = read_loaded(elf, section->address);
}

struct pmukit_error *eh_frame_read_bounds(Elf *elf, struct function_bounds_vector *functions)
{
	struct frame_section section = { .ident = (const unsigned char *)elf_getident(elf, NULL),
		                         .swap = elf_is_swapped(elf) };
	GElf_Shdr header = { 0 };

	section.data = elf_rawdata(elf_section_named(elf, ".eh_frame", &header), NULL);
	section.address = header.sh_addr;
	if (!elf_nextscn(elf, NULL))
		find_by_segments(elf, &section);
	if (!section.data || !section.data->d_buf)
		return NULL;

	Dwarf_Off common = UINT64_MAX;
	uint8_t encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next;
	     dwarf_next_cfi(section.ident, section.data, true, at, &next, &entry) == 0; at = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common)
			encoding = address_encoding(&section, common = entry.fde.CIE_pointer);

		struct function_bounds bounds = bounds_of(&section, &entry.fde, encoding);

		if (bounds.size)
			TRY(vector_push(functions, bounds));
	}
	return vector_radix_sort(functions);
}

struct pmukit_error *function_bounds_find(struct function_bounds_vector *functions,
                                          struct arena *arena, uint64_t address,
                                          struct symbol **symbol)
{
	size_t count = vector_partition(item, functions, item->start <= address);
	struct function_bounds *function = count ? &functions->items[count - 1] : NULL;

	*symbol = NULL;
	if (!function || address - function->start >= function->size)
		return NULL;
	if (!function->symbol) {
		struct symbol made = { .start = function->start,
			               .size = function->size,
			               .is_unnamed = true };

		TRY_ALLOC(made.name = made.raw_name =
		                  arena_printf(arena, "0x%016" PRIx64, made.start));
		TRY_ALLOC(function->symbol = arena_copy(arena, &made, sizeof(made)));
	}
	*symbol = function->symbol;
	return NULL;
}
