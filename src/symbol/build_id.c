#include "symbol/build_id.h"

#include "base/file.h"
#include "symbol/elf_file.h"
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#define NOTES_LIMIT (1 << 20)

static void set_build_id(struct build_id *id, const void *bytes, size_t size)
{
	id->size = MIN(size, MAX_BUILD_ID);
	memcpy(id->bytes, bytes, id->size);
}

void elf_find_build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	*id = (struct build_id){ 0 };
	if (size > 0)
		set_build_id(id, bytes, size);
}

struct pmukit_error *elf_read_build_id(const char *path, struct build_id *id)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	*id = (struct build_id){ 0 };
	TRY(elf_file_open(path, &file));
	elf_find_build_id(file.elf, id);
	return NULL;
}

static uint64_t note_padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

void notes_find_build_id(const char *notes, size_t size, struct build_id *id)
{
	Elf32_Nhdr note;

	*id = (struct build_id){ 0 };
	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		uint64_t name = at + sizeof(note), value = name + note_padded(note.n_namesz);

		if (value + note.n_descsz > size)
			return;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			set_build_id(id, notes + value, note.n_descsz);
			return;
		}
		at = value + note_padded(note.n_descsz);
	}
}

static void read_notes(const char *path, struct build_id *id)
{
	AUTO_TEXT struct text notes = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = file_read(path, NOTES_LIMIT, &notes);

	notes_find_build_id(notes.data, error ? 0 : notes.length, id);
}

void running_kernel_build_id(struct build_id *id)
{
	read_notes("/sys/kernel/notes", id);
}

void running_module_build_id(const char *name, struct build_id *id)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	read_notes(path, id);
}

const void *running_vdso_image(size_t *size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The section headers are the last thing in the file. */
	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	if (!a->size || !b->size)
		return a->size == b->size;
	for (size_t i = 0; i < MAX_BUILD_ID; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
