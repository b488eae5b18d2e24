#include "memory/x86_image.h"
#include "symbol/elf_file.h"
#include <dwarf.h>
#include <endian.h>

/* Version 1 and the three encodings that linkers write, as one little-endian word. */
#define FRAME_INDEX_FORMAT \
	(1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 | \
	 (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24)
#define FRAME_INDEX_HEADER 12
#define FRAME_INDEX_ENTRY 8
#define FDE_START_OFFSET 8

struct pmukit_error *x86_image_open(struct x86_image *image, Elf *elf)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!elf || !gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
		return NULL;
	image->elf = elf;
	image->is_fixed = file.e_type == ET_EXEC;
	if (elf_section_named(elf, ".eh_frame_hdr", &header))
		image->frame_index = header.sh_addr;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    header.sh_type != SHT_NOBITS)
			TRY(vector_push(&image->sections,
			                (struct x86_section){ header.sh_addr, header.sh_size, NULL,
			                                      elf_ndxscn(section) }));
	return NULL;
}

void x86_image_free(struct x86_image *image)
{
	vector_free(&image->sections);
}

struct cursor x86_image_at(struct x86_image *image, uint64_t address)
{
	vector_for_each(section, &image->sections) {
		uint64_t offset = address - section->address;

		if (offset >= section->size)
			continue;
		if (!section->bytes) {
			Elf_Data *data = elf_getdata(elf_getscn(image->elf, section->index), NULL);

			if (!data || !data->d_buf || data->d_size < section->size)
				break;
			section->bytes = data->d_buf;
		}
		return cursor_over(section->bytes + offset, section->size - offset,
		                   BYTE_ORDER == BIG_ENDIAN);
	}
	return cursor_over("", 0, false);
}

static uint64_t signed_word_at(struct x86_image *image, uint64_t address)
{
	struct cursor bytes = x86_image_at(image, address);

	return (uint64_t)(int32_t)cursor_u32(&bytes);
}

bool x86_image_function(struct x86_image *image, uint64_t address, uint64_t *start, uint64_t *size)
{
	uint64_t index = image->frame_index, table = index + FRAME_INDEX_HEADER;

	if (!index || signed_word_at(image, index) != FRAME_INDEX_FORMAT)
		return false;

	uint64_t low = 0, high = (uint32_t)signed_word_at(image, table - 4);

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (index + signed_word_at(image, table + middle * FRAME_INDEX_ENTRY) <= address)
			low = middle;
		else
			high = middle;
	}

	uint64_t entry = table + low * FRAME_INDEX_ENTRY;
	uint64_t field = index + signed_word_at(image, entry + 4) + FDE_START_OFFSET;

	*start = index + signed_word_at(image, entry);
	*size = (uint32_t)signed_word_at(image, field + 4);
	/* The two starts agree only if the FDE has the encoding that was assumed. */
	return field + signed_word_at(image, field) == *start && address - *start < *size;
}
