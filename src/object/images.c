/*
 * Which program or library an address may belong to. Its data may be in no recorded mapping, and
 * its .bss is anonymous or part of [heap], so only its code's mapping and its program headers can
 * tell.
 */
#include "base/scan.h"
#include "object/state.h"
#include <elf.h>
#include <sys/mman.h>

/* More than an image has between its code and the end of its .bss. */
#define MOST_MAPPINGS_BETWEEN 32

static struct pmukit_error *read_extent(struct object_store *store, struct data_image *image)
{
	TRY(binary_segments(store->analysis->symbols, image->binary, &image->segments));
	image->start = UINT64_MAX;
	vector_for_each(segment, image->segments) {
		if (segment->memory_size > segment->size)
			image->file_end = MIN(image->file_end ?: UINT64_MAX,
			                      segment->address + segment->size);
		image->start = MIN(image->start, segment->address);
		image->end = MAX(image->end, segment->address + segment->memory_size);
	}
	image->file_end = image->file_end ?: image->end;
	return NULL;
}

static bool find_bias(const struct data_image *image, const struct mapping *code, uint64_t *bias)
{
	vector_for_each(segment, image->segments) {
		if (segment->flags & PF_X &&
		    segment->offset < code->file_offset + (code->end - code->start) &&
		    segment->offset + segment->size > code->file_offset) {
			*bias = code->start - code->file_offset + segment->offset -
			        segment->address;
			return true;
		}
	}
	return false;
}

static bool is_image_code(const struct mapping *mapping)
{
	return mapping && mapping->binary->kind == BINARY_FILE && mapping->protection & PROT_EXEC;
}

struct pmukit_error *image_loaded_at(struct object_store *store, const struct mapping *code,
                                     struct loaded_image *loaded)
{
	*loaded = (struct loaded_image){ 0 };
	if (!is_image_code(code))
		return NULL;
	while (store->images.count <= code->binary->id)
		TRY(vector_push(&store->images, NULL));

	struct data_image **image = &store->images.items[code->binary->id];

	if (!*image) {
		TRY_ALLOC(*image = ARENA_NEW(&store->arena, struct data_image, 1));
		(*image)->binary = code->binary;
		TRY(read_extent(store, *image));
	}
	if (find_bias(*image, code, &loaded->bias)) {
		loaded->code = code;
		loaded->image = *image;
	}
	return NULL;
}

static bool is_system_file(const char *path)
{
	return strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0 ||
	       strncmp(path, "/lib", strlen("/lib")) == 0;
}

struct pmukit_error *image_read_variables(struct object_store *store, struct data_image *image)
{
	AUTO_VECTOR struct die_vector units = { 0 };

	if (image->has_read_variables)
		return NULL;
	image->has_read_variables = true;
	TRY(debug_units(store->analysis->debug, image->binary, &units));
	if (units.count)
		return variable_index_read(&image->variables, &units);
	if (is_system_file(image->binary->path))
		return NULL;
	return notices_add(&store->notices, NOTICE_MISSING_NAMES,
	                   skip_prefix(image->binary->path, "/usr/") ? "install its debug symbols"
	                                                             : "build it with -g",
	                   "%s has no debug information, so its fields have no names",
	                   image->binary->path);
}

static const struct mapping *code_below(const struct address_space *space,
                                        const struct mapping *mapping)
{
	for (unsigned i = 0; mapping && i < MOST_MAPPINGS_BETWEEN; i++) {
		if (is_image_code(mapping))
			return mapping;
		mapping = address_space_before(space, mapping->start);
	}
	return NULL;
}

/* The nearest mapping that starts above `address`, by bisection. */
static const struct mapping *mapping_above(const struct address_space *space, uint64_t address)
{
	const struct mapping *nearest = NULL;

	for (uint64_t low = address, high = UINT64_MAX; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;
		const struct mapping *found = address_space_before(space, middle);

		if (found && found->start > address) {
			nearest = found;
			high = found->start;
		} else {
			low = middle;
		}
	}
	return nearest;
}

static bool is_named(const struct mapping *mapping, const char *name)
{
	return mapping && strcmp(mapping->binary->path, name) == 0;
}

static struct pmukit_error *name_mapping(struct object_store *store, const struct mapping *mapping,
                                         const struct data_object **object)
{
	const struct binary *binary = mapping->binary;
	bool is_anonymous = is_named(mapping, "//anon");

	if (is_named(mapping, "[stack]")) {
		*object = store->main_stack;
		return NULL;
	}
	if (binary->is_shared_data && skip_prefix(binary->path, "/dev/zero"))
		return object_named(store, OBJECT_MAPPING, "[shared anon]", NULL, object);
	return object_named(store, OBJECT_MAPPING, is_anonymous ? "[anon]" : binary->name, NULL,
	                    object);
}

static struct pmukit_error *describe_region(struct object_store *store,
                                            struct address_region *region, uint64_t address)
{
	const struct mapping *mapping = region->mapping;

	if (mapping)
		TRY(name_mapping(store, mapping, &region->object));
	if (region->object == store->main_stack)
		return NULL;
	TRY(image_loaded_at(store, code_below(region->space, region->anchor), &region->below));
	if (mapping && mapping->binary->kind != BINARY_FILE)
		return NULL;

	/* Some linkers put constants before the code. */
	const struct mapping *above = mapping_above(region->space, address);

	if (!mapping && is_named(above, "[stack]"))
		region->stack_above = above;
	return image_loaded_at(store, above, &region->above);
}

struct pmukit_error *region_of(struct object_store *store, const struct address_space *space,
                               uint64_t address, const struct address_region **found)
{
	const struct mapping *mapping = address_space_find(space, address);
	const struct mapping *anchor = mapping ?: address_space_before(space, address);
	uint64_t mixed = ((uintptr_t)space + 3 * (uintptr_t)anchor + !mapping) * HASH_MULTIPLIER;
	struct address_region *region = &store->regions[(mixed >> 40) % REGION_SLOTS];

	*found = region;
	if (region->space == space && region->anchor == anchor && region->mapping == mapping)
		return NULL;
	*region = (struct address_region){ .space = space, .anchor = anchor, .mapping = mapping };
	return describe_region(store, region, address);
}
