/* Hands each look-up to the code for that kind of binary. */
#include "symbol/embedded.h"
#include "symbol/image.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"
#include "symbol/search.h"

static struct pmukit_error *locate_kernel_code(const struct mapping *mapping,
                                               struct location *location)
{
	struct binary_contents *contents = mapping->binary->contents;
	struct table_entry whole = { .size = UINT64_MAX, .name = contents->symbol_name };

	if (!contents->code.entries.count)
		TRY(symbol_table_add(&contents->code, whole));
	location->address -= mapping->start;
	return symbol_table_find(&contents->code, location->address, &location->symbol);
}

struct pmukit_error *locate_code_at(struct symbol_store *store, const struct mapping *mapping,
                                    uint64_t address, uint64_t time, struct location *location)
{
	bool is_embedded;

	TRY(embedded_locate(store, mapping, address, time, location, &is_embedded));
	if (is_embedded)
		return NULL;
	*location = (struct location){ .address = address };
	switch (mapping->binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return image_locate_code(store, mapping, address, location);
	case BINARY_JIT:
		return jit_locate(store, mapping->binary, time, location);
	case BINARY_KERNEL:
		return kernel_locate(store, mapping, address, location);
	case BINARY_MODULE:
		return module_locate(store, mapping, address, location);
	case BINARY_KERNEL_CODE:
		return locate_kernel_code(mapping, location);
	case BINARY_MEMORY:
		break;
	}
	return NULL;
}

static bool is_image(const struct binary *binary)
{
	return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
}

struct pmukit_error *locate_data(struct symbol_store *store, const struct mapping *mapping,
                                 uint64_t address, struct location *location)
{
	*location = (struct location){ .address = address };
	if (is_image(mapping->binary))
		return image_locate_data(store, mapping, address, location);
	if (mapping->binary->kind == BINARY_KERNEL)
		return kernel_locate(store, mapping, address, location);
	return NULL;
}

/* A module's DWARF would have to be relocated first, so only these have files to offer. */
static struct pmukit_error *prepare_files(struct symbol_store *store, struct binary *binary,
                                          bool *has_files)
{
	*has_files = false;
	if (is_image(binary))
		TRY(image_prepare(store, binary));
	else if (binary->kind == BINARY_KERNEL)
		TRY(kernel_prepare(store, binary));
	else
		return NULL;
	*has_files = binary->contents->found.loaded || binary->contents->segments.count;
	return NULL;
}

struct pmukit_error *binary_open(struct symbol_store *store, struct binary *binary,
                                 enum binary_part part, struct elf_file *file)
{
	const struct found_files *found = &binary->contents->found;
	bool has_files;

	TRY(prepare_files(store, binary, &has_files));
	if (has_files && part == PART_DWARF && !found->dwarf && binary->kind != BINARY_VDSO)
		TRY(search_servers(store, binary));

	const char *path = part == PART_DWARF ? found->dwarf : found->loaded;

	return has_files && path ? image_open(store, binary, path, file) : NULL;
}

struct pmukit_error *binary_segments(struct symbol_store *store, struct binary *binary,
                                     const struct segment_vector **segments)
{
	*segments = &binary->contents->segments;
	return is_image(binary) ? image_prepare(store, binary) : NULL;
}

bool mapping_binary_address(struct symbol_store *store, const struct mapping *mapping,
                            uint64_t address, uint64_t *binary_address)
{
	struct location location;
	bool is_embedded, has_files = false;
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		embedded_locate(store, mapping, address, UNKNOWN_TIME, &location, &is_embedded);

	if (!error && is_embedded) {
		*binary_address = location.address;
		return true;
	}
	error = error ?: prepare_files(store, mapping->binary, &has_files);
	if (error || !has_files)
		return false;
	if (is_image(mapping->binary))
		return image_address(store, mapping, address, binary_address);
	*binary_address = kernel_address(mapping, address);
	return true;
}
