/* Global and static variables: the symbol names the object, and DWARF gives its type. */
#include "object/state.h"

struct global {
	const struct data_image *image;
	const struct symbol *symbol;
	const struct data_object *object;
	struct data_type *type; /* NULL if it is not known. */
};

static bool holds(const struct loaded_image *loaded, const struct mapping *mapping,
                  uint64_t address)
{
	const struct data_image *image = loaded->image;
	uint64_t own = address - loaded->bias;

	if (!image || own < image->start || own >= image->end)
		return false;
	if (!mapping || mapping->binary == image->binary)
		return true;
	/* Unmapping is not recorded, so something else may have taken the image's place. */
	if (mapping->binary->kind == BINARY_FILE)
		return strcmp(mapping->binary->path, image->binary->path) == 0;
	return own >= image->file_end && mapping->start - loaded->bias >= image->start;
}

/* gcc numbers a function's statics: "count.0". */
static size_t length_without_number(const char *name)
{
	const char *dot = strrchr(name, '.');

	if (dot && dot != name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
		return (size_t)(dot - name);
	return strlen(name);
}

static struct pmukit_error *describe_global(struct object_store *store, struct data_image *image,
                                            struct symbol *symbol, struct global *global)
{
	const char *name = symbol_name(store->analysis->symbols, symbol);

	global->image = image;
	global->symbol = symbol;
	TRY_ALLOC(name = arena_substring(&store->arena, name, length_without_number(name)));
	TRY(object_named(store, OBJECT_GLOBAL, name, symbol, &global->object));
	TRY(image_read_variables(store, image));

	struct fixed_variable *variable = variable_before(&image->variables, symbol->start);

	if (!variable || variable->address != symbol->start)
		return NULL;
	TRY(type_of(&store->fields.types, &variable->die, &global->type));
	if (!global->type)
		return NULL;
	TRY(type_read_members(&store->fields.types, global->type));
	/* An optimiser may split or shrink a variable, and an alias may have another type. */
	if (global->type->size != symbol->size && global->type->size && !global->type->is_flexible)
		global->type = NULL;
	return NULL;
}

static struct pmukit_error *global_at(struct object_store *store, const struct loaded_image *loaded,
                                      uint64_t address, struct global **global)
{
	uint64_t own = address - loaded->bias;
	struct global **recent = &store->recent_globals[(own / 8 ^ own >> 13) % GLOBAL_SLOTS];
	struct location location;

	*global = *recent;
	if (*global && (*global)->image == loaded->image &&
	    own - (*global)->symbol->start < (*global)->symbol->size)
		return NULL;
	*global = NULL;
	TRY(locate_data(store->analysis->symbols, loaded->code, address, &location));
	if (!location.symbol)
		return NULL;

	const void *key[] = { location.symbol };

	TRY(memo_find(store, &store->globals, key, sizeof(key), sizeof(**global), (void **)global));
	*recent = *global;
	return (*global)->object ? NULL
	                         : describe_global(store, loaded->image, location.symbol, *global);
}

struct pmukit_error *find_global(struct object_store *store, const struct address_region *region,
                                 const struct recovered_access *access, struct data_place *place)
{
	const struct loaded_image *loaded = &region->below;
	struct global *global;

	if (!holds(loaded, region->mapping, access->address)) {
		loaded = &region->above;
		if (!holds(loaded, region->mapping, access->address))
			return NULL;
	}
	TRY(global_at(store, loaded, access->address, &global));
	if (!global) {
		place->start = loaded->bias + loaded->image->start;
		return object_named(store, OBJECT_MAPPING, loaded->image->binary->name, NULL,
		                    &place->object);
	}
	place->object = global->object;
	place->start = loaded->bias + global->symbol->start;
	return global->type ? place_field(store, global->type, place->start, access, place) : NULL;
}
