#include "symbol/image.h"

#include "symbol/go_table.h"
#include "symbol/plt.h"
#include "symbol/search.h"
#include <sys/mman.h>

/* Each look-up goes through them all. */
#define MOST_SEGMENTS 1024
#define LARGEST_PAGE (UINT64_C(64) << 10)

static struct pmukit_error *warn_on(struct symbol_store *store, const struct binary *binary,
                                    struct pmukit_error *error)
{
	return error ? store_warn_unusable(store, binary, error) : NULL;
}

/* The file that says most about where the code lay. */
static const char *layout_file(const struct binary *binary)
{
	return binary->contents->found.loaded ?: binary->contents->found.symbols;
}

static struct pmukit_error *read_stripped(const struct elf_file *file, struct binary *binary,
                                          struct symbol_table *table)
{
	struct go_table go;

	binary->is_stripped = !elf_section_named(file->elf, ".gnu_debugdata", &(GElf_Shdr){ 0 }) &&
	                      binary->kind == BINARY_FILE;
	TRY(elf_read_symbols(file, NULL, SYMBOLS_FOR_CODE, table));
	TRY(go_table_open(file->elf, &go));
	if (!go.function_count)
		return NULL;
	binary->is_stripped = false;
	return go_table_add_symbols(&go, table);
}

struct pmukit_error *image_read_symbols(struct symbol_store *store, struct binary *binary,
                                        enum symbol_choice choice, struct symbol_table *table)
{
	const struct found_files *found = &binary->contents->found;
	AUTO_ELF_FILE struct elf_file loaded = { 0 };
	AUTO_ELF_FILE struct elf_file separate = { 0 };

	if (!found->symbols && binary->kind != BINARY_VDSO)
		TRY(search_servers(store, binary));
	TRY(open_found_file(store, binary, layout_file(binary), &loaded));
	if (found->symbols == layout_file(binary))
		return elf_read_symbols(&loaded, &loaded, choice, table);
	if (!found->symbols && choice == SYMBOLS_FOR_CODE)
		return read_stripped(&loaded, binary, table);
	if (found->symbols)
		TRY(open_found_file(store, binary, found->symbols, &separate));
	return elf_read_symbols(&loaded, &separate, choice, table);
}

/*
 * objcopy takes the offsets out of a debug file's program headers. Linkers put each segment at the
 * first offset that agrees with its address, which gives them back.
 */
static void restore_place(GElf_Phdr *header, const struct segment_vector *earlier)
{
	uint64_t end =
		earlier->count ? vector_last(earlier)->offset + vector_last(earlier)->size : 0;

	header->p_offset = end + ((header->p_vaddr - end) & (MAX(header->p_align, 1) - 1));
	header->p_filesz = header->p_memsz;
}

static bool has_lost_offsets(Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
		    header.p_filesz < header.p_memsz)
			return !elf_has_code(elf);
	return false;
}

static struct pmukit_error *read_layout(struct symbol_store *store, struct binary *binary)
{
	struct binary_contents *contents = binary->contents;
	AUTO_ELF_FILE struct elf_file file = { 0 };
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *missing = search_files(store, binary);
	GElf_Phdr header;

	if (missing && !contents->found.symbols && binary->kind == BINARY_FILE)
		TRY(search_servers(store, binary));

	const char *path = layout_file(binary);

	/* A debug file alone is enough, if its build id shows it to be the right one. */
	if (missing && (!path || !contents->found.build_id.size ||
	                pmukit_error_cause(missing) == PMUKIT_NO_MEMORY))
		return TAKE(missing);
	TRY(open_found_file(store, binary, path, &file));
	contents->has_restored_offsets = has_lost_offsets(file.elf);
	for (int i = 0; gelf_getphdr(file.elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if (contents->has_restored_offsets)
			restore_place(&header, &contents->segments);
		TRY(vector_push(&contents->segments,
		                (struct segment){ header.p_offset, header.p_filesz, header.p_vaddr,
		                                  header.p_memsz, header.p_flags }));
	}
	if (contents->segments.count > MOST_SEGMENTS)
		return error_new(PMUKIT_LIMIT, "%s has more than the limit of %d segments", path,
		                 MOST_SEGMENTS);
	if (!contents->segments.count)
		return error_new(PMUKIT_INVALID, "%s has no segments to load", path);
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

/* A tool that rewrote the binary may have put its code elsewhere, which its mapping then shows. */
static bool fits_restored(const struct mapping *mapping, const struct segment *segment)
{
	uint64_t end = mapping->file_offset + (mapping->end - mapping->start);

	if (!(mapping->protection & PROT_EXEC))
		return true;
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2)
		if (segment->flags & PF_X && mapping->file_offset >= (segment->offset & -page) &&
		    end <= ((segment->offset + segment->size + page - 1) & -page) &&
		    (mapping->start | mapping->file_offset) % page == 0)
			return true;
	return false;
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
			if (mapping->binary->contents->has_restored_offsets &&
			    !fits_restored(mapping, segment))
				return false;
			*own_address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

static struct pmukit_error *read_stubs(struct symbol_store *store, const struct binary *binary,
                                       bool of_jump_slots)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(open_found_file(store, binary, layout_file(binary), &file));
	return plt_read_stubs(file.elf, of_jump_slots, &binary->contents->code,
	                      &binary->contents->stubs);
}

/* True the first time. */
static bool once(bool *done)
{
	bool is_first = !*done;

	*done = true;
	return is_first;
}

static struct pmukit_error *read_bounds(struct symbol_store *store, const struct binary *binary)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(open_found_file(store, binary, layout_file(binary), &file));
	return eh_frame_read_bounds(file.elf, &binary->contents->bounds);
}

static struct pmukit_error *find_function(struct symbol_store *store, const struct binary *binary,
                                          struct location *location)
{
	struct binary_contents *contents = binary->contents;
	struct symbol *named, *bounded;

	TRY(symbol_table_find(&contents->code, location->address, &location->symbol));
	named = location->symbol;
	/* Where most names are gone, the next one may be many functions away. */
	if (named && !(named->is_unsized && binary->is_stripped))
		return NULL;
	if (once(&contents->has_bounds))
		TRY(warn_on(store, binary, read_bounds(store, binary)));
	TRY(function_bounds_find(&contents->bounds, &store->arena, location->address, &bounded));
	if (!bounded || (named && named->start >= bounded->start))
		return NULL;
	location->symbol = bounded;
	if (location->address != bounded->start)
		return NULL;
	/* Stacks lead to the byte before a signal's trampoline, where a call would be. So do its
	 * rules. */
	TRY(symbol_table_find(&contents->code, bounded->start + 1, &named));
	if (named && named->start == bounded->start + 1) {
		struct symbol before = { .start = bounded->start,
			                 .size = 1,
			                 .raw_name = named->raw_name };

		TRY_ALLOC(location->symbol = arena_copy(&store->arena, &before, sizeof(before)));
	}
	return NULL;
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
		return find_function(store, binary, location);
	if (once(&contents->has_stubs))
		TRY(warn_on(store, binary, read_stubs(store, binary, true)));
	TRY(symbol_table_find(&contents->stubs, location->address, &location->symbol));
	if (!location->symbol && once(&contents->has_other_stubs)) {
		TRY(warn_on(store, binary, read_stubs(store, binary, false)));
		TRY(symbol_table_find(&contents->stubs, location->address, &location->symbol));
	}
	if (location->symbol)
		return NULL;
	/* Some linkers name their stubs, which serves where they cannot be decoded. */
	TRY(symbol_table_find(&contents->code, location->address, &location->symbol));
	if (!location->symbol || location->symbol->start <= section->start)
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
