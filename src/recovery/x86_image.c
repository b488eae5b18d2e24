#include "recovery/x86_image.h"
#include "base/bisect.h"
#include <dwarf.h>
#include <endian.h>

/* Version 1 and the three encodings that linkers write, as one little-endian word. */
#define FRAME_INDEX_FORMAT \
	(1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 | \
	 (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24)
#define FRAME_INDEX_HEADER 12
#define FRAME_INDEX_ENTRY 8
#define FDE_START_OFFSET 8

static int compare_sections(const void *left, const void *right)
{
	const struct x86_section *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

/* Code, and the data that may hold tables of its addresses. */
static bool is_wanted(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_ALLOC &&
	       (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_X86_64_UNWIND);
}

static struct pmukit_error *read_sections(struct x86_image *image, Elf *elf)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
		return NULL;
	image->is_fixed = file.e_type == ET_EXEC;
	if (elf_section_named(elf, ".eh_frame_hdr", &header))
		image->frame_index = header.sh_addr;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf_Data *data = gelf_getshdr(section, &header) && is_wanted(&header)
		                               ? elf_rawdata(section, NULL)
		                               : NULL;

		if (data && data->d_size)
			TRY(vector_push(
				&image->sections,
				(struct x86_section){ header.sh_addr, data->d_size, data->d_buf }));
	}
	vector_sort(&image->sections, compare_sections);
	return NULL;
}

struct pmukit_error *x86_image_read(struct x86_image *image)
{
	struct pmukit_error *error = read_sections(image, image->file.elf);

	elf_file_detach(&image->file);
	return error;
}

void x86_image_free(struct x86_image *image)
{
	vector_free(&image->sections);
	elf_file_close(&image->file);
}

struct cursor x86_image_at(const struct x86_image *image, uint64_t address)
{
	size_t count = vector_partition(section, &image->sections, section->address <= address);
	const struct x86_section *last = count ? &image->sections.items[count - 1] : NULL;

	if (!last || address - last->address >= last->size)
		return cursor_over("", 0, false);
	return cursor_over(last->bytes + (address - last->address),
	                   last->size - (address - last->address), BYTE_ORDER == BIG_ENDIAN);
}

static uint64_t signed_word_at(const struct x86_image *image, uint64_t address)
{
	struct cursor bytes = x86_image_at(image, address);

	return (uint64_t)(int32_t)cursor_u32(&bytes);
}

bool x86_image_function(const struct x86_image *image, uint64_t address, uint64_t *start,
                        uint64_t *size)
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
