/* Hands each look-up to the code for that kind of binary. */
#include "base/file.h"
#include "symbol/image.h"
#include "symbol/kernel.h"
#include "symbol/named_file.h"
#include <errno.h>

static bool runs_as(int32_t pid, uid_t user)
{
	struct stat process;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return stat(path, &process) == 0 && process.st_uid == user;
}

/* Anyone can make a file in /tmp. There, only its owner can swap it after this check. */
static struct pmukit_error *check_jit_owner(const struct symbol_store *store,
                                            const struct binary *binary)
{
	struct stat status;

	if (lstat(binary->path, &status) < 0)
		return error_system(errno, "cannot open %s", binary->path);
	if (named_file_has_trusted_owner(&status, store->header->path) ||
	    (!S_ISLNK(status.st_mode) && runs_as(binary->contents->jit_pid, status.st_uid)))
		return NULL;
	return error_new(PMUKIT_DENIED,
	                 "%s belongs to user %u, who is not known to have run that process; if you "
	                 "trust it, copy it to DIR/tmp and give --symfs DIR",
	                 binary->path, status.st_uid);
}

static struct pmukit_error *read_jit_map(struct symbol_store *store, const struct binary *binary)
{
	struct jit_map *map = &binary->contents->jit;
	const char *path = arena_printf(&store->arena, "%s%s", store->options.symfs, binary->path);

	TRY_ALLOC(path);
	/* perf reads it from /tmp even with --symfs. */
	bool is_given = *store->options.symfs && access(path, F_OK) == 0;

	path = is_given ? path : binary->path;

	struct pmukit_error *error =
		(is_given ? NULL : check_jit_owner(store, binary)) ?: jit_map_read(path, map);

	if (error_is_missing_file(error))
		error = error_append(error, "; have the runtime write it: node --perf-basic-prof, "
		                            "python -X perf, java -XX:+DumpPerfMapAtExit");
	if (error)
		return store_warn_unusable(store, binary, error);
	if (!map->bad_lines)
		return NULL;
	return notices_add(&store->notices, NOTICE_MISSING_NAMES, NULL,
	                   "%s:%zu: skipped %zu line%s not of the form 'START SIZE NAME'", path,
	                   map->first_bad_line, map->bad_lines, map->bad_lines == 1 ? "" : "s");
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

struct pmukit_error *locate_code_at(struct symbol_store *store, const struct mapping *mapping,
                                    uint64_t address, uint64_t time, struct location *location)
{
	(void)time;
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

struct pmukit_error *binary_open(struct symbol_store *store, struct binary *binary,
                                 enum binary_part part, struct elf_file *file)
{
	const struct found_files *found = &binary->contents->found;
	bool has_files;

	TRY(prepare_files(store, binary, &has_files));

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
