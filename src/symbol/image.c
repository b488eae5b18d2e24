#include "symbol/image.h"

#include "symbol/plt.h"
#include "symbol/search.h"
#include <sys/mman.h>

/* Each look-up goes through them all. */
#define MOST_SEGMENTS 1024

static struct pmukit_error *warn_on(struct symbol_store *store, const struct binary *binary,
                                    struct pmukit_error *error)
{
	return error ? store_warn_unusable(store, binary, error) : NULL;
}

struct pmukit_error *image_read_symbols(struct symbol_store *store, const struct binary *binary,
                                        enum symbol_choice choice, struct symbol_table *table)
{
	const struct found_files *found = &binary->contents->found;
	AUTO_ELF_FILE struct elf_file loaded = { 0 };
	AUTO_ELF_FILE struct elf_file separate = { 0 };

	TRY(open_found_file(store, binary, found->loaded, &loaded));
	if (found->symbols == found->loaded)
		return elf_read_symbols(loaded.elf, loaded.elf, choice, table);
	if (found->symbols)
		TRY(open_found_file(store, binary, found->symbols, &separate));
	return elf_read_symbols(loaded.elf, separate.elf, choice, table);
}

static struct pmukit_error *read_layout(struct symbol_store *store, struct binary *binary)
{
	struct binary_contents *contents = binary->contents;
	AUTO_ELF_FILE struct elf_file file = { 0 };
	GElf_Phdr header;

	TRY(search_files(store, binary));
	TRY(open_found_file(store, binary, contents->found.loaded, &file));
	for (int i = 0; gelf_getphdr(file.elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			TRY(vector_push(&contents->segments,
			                (struct segment){ header.p_offset, header.p_filesz,
			                                  header.p_vaddr, header.p_memsz,
			                                  header.p_flags }));
	if (contents->segments.count > MOST_SEGMENTS)
		return error_new(PMUKIT_LIMIT, "%s has more than the limit of %d segments",
		                 contents->found.loaded, MOST_SEGMENTS);
	if (!contents->segments.count)
		return error_new(PMUKIT_INVALID, "%s has no segments to load",
		                 contents->found.loaded);
	return plt_read_sections(file.elf, &contents->stub_sections);
}

struct pmukit_error *image_prepare(struct symbol_store *store, struct binary *binary)
{
	if (binary->contents->has_searched)
		return NULL;
	binary->contents->has_searched = true;

	struct pmukit_error *error = read_layout(store, binary);

	if (!error)
		return NULL;
	binary->contents->found = (struct found_files){ 0 };
	vector_free(&binary->contents->segments);
	if (binary->kind == BINARY_VDSO)
		error = error_append(error, "; report on the recorded kernel");
	else
		error = error_append(error,
		                     "; give the recorded file with --symfs, or record again");
	return store_warn_unusable(store, binary, error);
}

static uint64_t mapped_offset(const struct mapping *mapping)
{
	/* Older kernels give the vDSO's address as its offset. */
	return mapping->binary->kind == BINARY_VDSO ? 0 : mapping->file_offset;
}

bool image_address(const struct symbol_store *store, const struct mapping *mapping,
                   uint64_t address, uint64_t *own_address)
{
	uint64_t offset = address - mapping->start + mapped_offset(mapping);

	*own_address = offset;
	/* A 32-bit process has another vDSO, under the same name. */
	if (mapping->binary->kind == BINARY_VDSO && store->vdso && mapping->end <= BIT(32) &&
	    ((const char *)store->vdso)[EI_CLASS] == ELFCLASS64)
		return false;
	vector_for_each(segment, &mapping->binary->contents->segments) {
		if (offset - segment->offset < segment->size) {
			*own_address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

static struct pmukit_error *read_stubs(struct symbol_store *store, const struct binary *binary)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(open_found_file(store, binary, binary->contents->found.loaded, &file));
	return plt_read_stubs(file.elf, &binary->contents->code, &binary->contents->stubs);
}

/* True the first time. */
static bool once(bool *done)
{
	bool is_first = !*done;

	*done = true;
	return is_first;
}

struct pmukit_error *image_locate_code(struct symbol_store *store, const struct mapping *mapping,
                                       uint64_t address, struct location *location)
{
	struct binary *binary = mapping->binary;
	struct binary_contents *contents = binary->contents;
	struct symbol *section;

	TRY(image_prepare(store, binary));
	if (!image_address(store, mapping, address, &location->address))
		return NULL;
	if (once(&contents->has_code))
		TRY(warn_on(store, binary,
		            image_read_symbols(store, binary, SYMBOLS_FOR_CODE, &contents->code)));
	TRY(symbol_table_find(&contents->stub_sections, location->address, &section));
	if (!section)
		return symbol_table_find(&contents->code, location->address, &location->symbol);
	if (once(&contents->has_stubs))
		TRY(warn_on(store, binary, read_stubs(store, binary)));
	TRY(symbol_table_find(&contents->stubs, location->address, &location->symbol));
	if (!location->symbol)
		location->symbol = section;
	return NULL;
}

/* Segments may share a page of the file, so the permissions tell which one was mapped. */
static const struct segment *mapped_segment(const struct mapping *mapping)
{
	uint64_t first = mapped_offset(mapping), last = first + (mapping->end - mapping->start);
	uint32_t needed = (mapping->protection & PROT_EXEC ? PF_X : 0) |
	                  (mapping->protection & PROT_WRITE ? PF_W : 0);

	vector_for_each(segment, &mapping->binary->contents->segments)
		if (segment->offset < last && segment->offset + segment->size >= first &&
		    (segment->flags & needed) == needed)
			return segment;
	return NULL;
}

struct pmukit_error *image_locate_data(struct symbol_store *store, const struct mapping *mapping,
                                       uint64_t address, struct location *location)
{
	struct binary *binary = mapping->binary;
	struct binary_contents *contents = binary->contents;

	TRY(image_prepare(store, binary));

	const struct segment *segment = mapped_segment(mapping);
	bool is_in_file = image_address(store, mapping, address, &location->address);
	/* Relocated data turns read-only, and then only its offset tells its segment. */
	bool is_read_only = !(mapping->protection & (PROT_WRITE | PROT_EXEC)) &&
	                    address >= mapping->start && address < mapping->end;

	if (!is_in_file || !is_read_only) {
		if (!segment)
			return NULL;
		location->address = address - mapping->start + mapped_offset(mapping) -
		                    segment->offset + segment->address;
	}
	if (once(&contents->has_data))
		TRY(warn_on(store, binary,
		            image_read_symbols(store, binary, SYMBOLS_FOR_DATA, &contents->data)));
	return symbol_table_find(&contents->data, location->address, &location->symbol);
}

struct pmukit_error *image_open(struct symbol_store *store, struct binary *binary, const char *path,
                                struct elf_file *file)
{
	struct pmukit_error *error = open_found_file(store, binary, path, file);

	if (!error)
		return NULL;
	elf_file_close(file);
	if (once(&binary->contents->has_failed_to_open))
		return store_warn_unusable(store, binary, error);
	pmukit_error_free(error);
	return NULL;
}
