/* Hands each look-up to the code for that kind of binary. */
#include "base/file.h"
#include "symbol/image.h"
#include "symbol/kernel.h"

static struct pmukit_error *read_jit_map(struct symbol_store *store, const struct binary *binary)
{
	struct jit_map *map = &binary->contents->jit;
	const char *path = arena_printf(&store->arena, "%s%s", store->options.symfs, binary->path);

	TRY_ALLOC(path);
	/* perf reads it from /tmp even with --symfs. */
	if (access(path, F_OK) < 0)
		path = binary->path;

	struct pmukit_error *error = jit_map_read(path, map);

	if (error_is_missing_file(error))
		error = error_append(error, "; have the runtime write it: node --perf-basic-prof, "
		                            "python -X perf, java -XX:+DumpPerfMapAtExit");
	if (error)
		return store_warn_unusable(store, binary, error);
	if (!map->bad_lines)
		return NULL;
	return store_warn(store, "%s:%zu: skipped %zu line%s not of the form 'START SIZE NAME'",
	                  path, map->first_bad_line, map->bad_lines,
	                  map->bad_lines == 1 ? "" : "s");
}

static struct pmukit_error *locate_jit(struct symbol_store *store, const struct binary *binary,
                                       struct location *location)
{
	if (!binary->contents->has_code)
		TRY(read_jit_map(store, binary));
	binary->contents->has_code = true;
	location->symbol = jit_map_find(&binary->contents->jit, location->address);
	return NULL;
}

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

struct pmukit_error *locate_code(struct symbol_store *store, const struct mapping *mapping,
                                 uint64_t address, struct location *location)
{
	*location = (struct location){ .address = address };
	switch (mapping->binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return image_locate_code(store, mapping, address, location);
	case BINARY_JIT:
		return locate_jit(store, mapping->binary, location);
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
	*has_files = binary->contents->found.loaded;
	return NULL;
}

struct pmukit_error *binary_open_files(struct symbol_store *store, struct binary *binary,
                                       struct binary_files *files)
{
	bool has_files;

	*files = (struct binary_files){ 0 };
	TRY(prepare_files(store, binary, &has_files));
	return has_files ? image_keep_open(store, binary, files) : NULL;
}

bool mapping_binary_address(struct symbol_store *store, const struct mapping *mapping,
                            uint64_t address, uint64_t *binary_address)
{
	bool has_files;
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = prepare_files(store, mapping->binary, &has_files);

	if (error || !has_files)
		return false;
	if (is_image(mapping->binary))
		return image_address(store, mapping, address, binary_address);
	*binary_address = kernel_address(mapping, address);
	return true;
}
