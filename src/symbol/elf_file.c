#include "symbol/elf_file.h"

#include "base/file.h"
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/mman.h>

void elf_file_close(struct elf_file *file)
{
	if (file->elf) {
		elf_end(file->elf);
		close_at(&file->fd);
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
	*file = (struct elf_file){ elf, fd };
	return true;
}

/* The section headers come last, and libelf shows none if they are not all there. */
static struct pmukit_error *check_whole(Elf *elf, const char *path)
{
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_shoff && !elf_nextscn(elf, NULL))
		return error_new(PMUKIT_INVALID, "%s is cut short", path);
	return NULL;
}

struct pmukit_error *elf_file_open(const char *path, struct elf_file *file)
{
	int fd;

	TRY(file_open_regular(path, &fd));
	elf_version(EV_CURRENT);
	if (adopt(elf_begin(fd, ELF_C_READ, NULL), fd, file) ||
	    (strstr(path, ".ko.") && adopt(dwelf_elf_begin(fd), fd, file)))
		return check_whole(file->elf, path);
	close(fd);
	return error_new(PMUKIT_INVALID, "%s is not an ELF file", path);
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
	/* libdw unpacks only what it reads from a descriptor. */
	int fd = packed ? memfd_create("symbols", MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, packed->d_buf, packed->d_size) == (ssize_t)packed->d_size &&
	    adopt(dwelf_elf_begin(fd), fd, file))
		return true;
	close_at(&fd);
	return false;
}

bool elf_file_detach(struct elf_file *file)
{
	if (file->fd < 0)
		return true;
	if (elf_cntl(file->elf, ELF_C_FDREAD) < 0)
		return false;
	close(file->fd);
	file->fd = -1;
	return true;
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
