#include "symbol/elf_file.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/scan.h"
#include "symbol/named_file.h"
#include "symbol/unpack.h"
#include <elfutils/libdwelf.h>
#include <endian.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

/* What is compressed may unpack to this many times the file's size, or else to this many bytes. */
#define MOST_GROWTH 64
#define SMALL_UNPACKED_SIZE (64 << 20)
#define LARGEST_PACKED_MODULE (256 << 20)
#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack. */

void elf_file_close(struct elf_file *file)
{
	if (file->elf) {
		elf_end(file->elf);
		close_at(&file->fd);
		free(file->unpacked);
		vector_for_each(section, &file->unpacked_sections)
			free(*section);
		vector_free(&file->unpacked_sections);
	}
	*file = (struct elf_file){ 0 };
}

static bool adopt(Elf *elf, int fd, struct elf_file *file)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header)) {
		elf_end(elf);
		return false;
	}
	*file = (struct elf_file){ .elf = elf, .fd = fd };
	return true;
}

static uint64_t unpacked_limit(uint64_t size)
{
	return MAX(size * MOST_GROWTH, SMALL_UNPACKED_SIZE);
}

static struct pmukit_error *check_growth(const char *path, uint64_t size, uint64_t unpacked)
{
	if (unpacked <= unpacked_limit(size))
		return NULL;
	return error_new(PMUKIT_LIMIT, "%s unpacks to more than the limit of %d times its size",
	                 path, MOST_GROWTH);
}

/* What a compressed section's own header says, without reading the rest. 0 for other sections. */
static uint64_t claimed_size(Elf *elf, const GElf_Ehdr *file, const GElf_Shdr *section)
{
	bool is_standard = section->sh_flags & SHF_COMPRESSED;
	bool is_big_endian = !is_standard || file->e_ident[EI_DATA] == ELFDATA2MSB;
	const Elf_Data *start =
		is_standard || skip_prefix(elf_section_name(elf, section), ".z")
			? elf_getdata_rawchunk(elf, (int64_t)section->sh_offset,
	                                       MIN(section->sh_size, sizeof(Elf64_Chdr)),
	                                       ELF_T_BYTE)
			: NULL;

	if (!start || !start->d_size)
		return 0;

	struct cursor cursor = cursor_over(start->d_buf, start->d_size,
	                                   is_big_endian != (BYTE_ORDER == BIG_ENDIAN));

	if (!is_standard)
		return cursor_u32(&cursor) == 0x5a4c4942 /* "ZLIB" */ ? cursor_u64(&cursor) : 0;
	if (file->e_ident[EI_CLASS] == ELFCLASS32)
		return cursor_take(&cursor, offsetof(Elf32_Chdr, ch_size)) ? cursor_u32(&cursor)
		                                                           : 0;
	return cursor_take(&cursor, offsetof(Elf64_Chdr, ch_size)) ? cursor_u64(&cursor) : 0;
}

/* libelf and libdw allocate whatever the headers ask for, so that is bounded here, once. */
static struct pmukit_error *check_sections(Elf *elf, uint64_t size, const char *path)
{
	uint64_t stored = 0, unpacked = 0;
	GElf_Shdr header;
	GElf_Ehdr file;

	/* The section headers come last, and libelf shows none if they are not all there. */
	if (!gelf_getehdr(elf, &file) || (file.e_shoff && !elf_nextscn(elf, NULL)))
		return error_new(PMUKIT_INVALID, "%s is cut short", path);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return error_new(PMUKIT_INVALID, "cannot read %s: %s", path,
			                 elf_errmsg(-1));
		if (header.sh_type == SHT_NOBITS || header.sh_size > size)
			continue;
		stored += header.sh_size;
		if (stored > 2 * size)
			return error_new(PMUKIT_INVALID, "%s is damaged: its sections overlap",
			                 path);
		if (__builtin_add_overflow(unpacked, claimed_size(elf, &file, &header), &unpacked))
			unpacked = UINT64_MAX;
	}
	return check_growth(path, size, unpacked);
}

/* libdw unpacks only what it reads from a descriptor. */
static Elf *begin_xz(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("symbols", MFD_CLOEXEC);

	return fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? dwelf_elf_begin(fd) : NULL;
}

/* `name` is for messages. */
static struct pmukit_error *open_packed(const void *bytes, size_t size, const char *name,
                                        struct elf_file *file)
{
	AUTO_TEXT struct text image = { 0 };

	unpack(bytes, size, unpacked_limit(size), &image);
	TRY(text_check(&image));

	uint64_t unpacked = image.length ?: xz_unpacked_size(bytes, size);

	TRY(check_growth(name, size, unpacked));
	if (!unpacked ||
	    !adopt(image.length ? elf_memory(image.data, image.length) : begin_xz(bytes, size), -1,
	           file))
		return error_new(PMUKIT_INVALID, "%s is not an ELF file", name);
	file->unpacked = TAKE(image.data);
	return check_sections(file->elf, unpacked, name);
}

struct pmukit_error *elf_file_open(const char *path, struct elf_file *file)
{
	AUTO_TEXT struct text packed = { 0 };
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(named_file_open(path, &fd, &status));
	TRY(named_file_check_holes(fd, &status, path));
	elf_version(EV_CURRENT);
	if (adopt(elf_begin(fd, ELF_C_READ, NULL), fd, file)) {
		fd = -1;
		return check_sections(file->elf, status.st_size, path);
	}
	if (!strstr(path, ".ko."))
		return error_new(PMUKIT_INVALID, "%s is not an ELF file", path);
	if (status.st_size > LARGEST_PACKED_MODULE)
		return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", path,
		                 LARGEST_PACKED_MODULE >> 20);
	TRY(file_read(path, LARGEST_PACKED_MODULE, &packed));
	return open_packed(text_string(&packed), packed.length, path, file);
}

struct pmukit_error *elf_file_open_image(void *image, size_t size, struct elf_file *file)
{
	elf_version(EV_CURRENT);
	return adopt(elf_memory(image, size), -1, file)
	               ? NULL
	               : error_new(PMUKIT_INVALID, "the image is not an ELF file");
}

bool elf_file_open_embedded(Elf *outer, struct elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *packed =
		elf_rawdata(elf_section_named(outer, ".gnu_debugdata", &header), NULL);

	if (!packed || !packed->d_size)
		return false;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = open_packed(packed->d_buf, packed->d_size, "", file);

	return !error;
}

/* libelf frees the buffers that it made, whatever its views of a section then point to. */
void elf_replace_contents(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *views[] = { elf_rawdata(section, NULL), elf_getdata(section, NULL) };

	array_for_each(view, views) {
		if (!*view)
			continue;
		(*view)->d_buf = bytes;
		(*view)->d_size = size;
		(*view)->d_type = ELF_T_BYTE;
	}
}

static struct pmukit_error *unpack_zstd_section(struct elf_file *file, Elf_Scn *section,
                                                GElf_Shdr *header, uint64_t size, bool *is_unpacked)
{
	const Elf_Data *packed = elf_rawdata(section, NULL);
	size_t start = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!packed || packed->d_size < start)
		return NULL;
	TRY(vector_push(&file->unpacked_sections, NULL));

	void *bytes = *vector_last(&file->unpacked_sections) = malloc(size + 1);

	TRY_ALLOC(bytes);
	if (ZSTD_decompress(bytes, size, (char *)packed->d_buf + start, packed->d_size - start) !=
	    size)
		return NULL;
	elf_replace_contents(section, bytes, size);
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header->sh_size = size;
	*is_unpacked = gelf_update_shdr(section, header);
	return NULL;
}

struct pmukit_error *elf_file_unpack_dwarf(struct elf_file *file, const char *path)
{
	GElf_Shdr header;
	GElf_Chdr packing;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_section_name(file->elf, &header);
		bool is_unpacked = false;

		/* Such a section may also be stored plain. */
		if (skip_prefix(name, ".zdebug_") && header.sh_type != SHT_NOBITS)
			elf_compress_gnu(section, 0, 0);
		if (!skip_prefix(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED) ||
		    header.sh_type == SHT_NOBITS)
			continue;
		if (gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_BY_ZSTD)
			TRY(unpack_zstd_section(file, section, &header, packing.ch_size,
			                        &is_unpacked));
		else
			is_unpacked = elf_compress(section, 0, 0) >= 0;
		if (!is_unpacked)
			return error_new(PMUKIT_INVALID,
			                 "%s of %s is damaged, or compressed in an unknown way",
			                 name, path);
	}
	return NULL;
}

void elf_file_detach(struct elf_file *file)
{
	if (!file->elf || file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->fd = -1;
}

Elf_Data *elf_section_data(Elf_Scn *section)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) ||
	    (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
		return NULL;

	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name =
		elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);

	return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    strcmp(elf_section_name(elf, header), name) == 0)
			return section;
	return NULL;
}

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

GElf_Half elf_machine(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

enum arch elf_arch(Elf *elf)
{
	switch (elf_machine(elf)) {
	case EM_386:
	case EM_X86_64:
		return ARCH_X86;
	case EM_PPC:
	case EM_PPC64:
		return ARCH_POWERPC;
	case EM_S390:
		return ARCH_S390;
	case EM_AARCH64:
		return ARCH_ARM64;
	case EM_ARM:
		return ARCH_ARM;
	case EM_RISCV:
		return ARCH_RISCV;
	case EM_NDS32:
		return ARCH_NDS32;
	default:
		return ARCH_UNKNOWN;
	}
}

bool elf_has_code(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOBITS &&
		    strcmp(elf_section_name(elf, &header), ".text") == 0)
			return false;
	return true;
}

bool elf_has_symbols(Elf *elf)
{
	GElf_Shdr header;

	return elf_section_of_type(elf, SHT_SYMTAB, &header);
}

bool elf_has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return elf_section_named(elf, ".debug_info", &header) ||
	       elf_section_named(elf, ".zdebug_info", &header) ||
	       elf_section_named(elf, ".debug_frame", &header);
}
