/* Heap blocks: the object is the call that allocated them, and their type comes from evidence. */
#include "base/text.h"
#include "object/state.h"
#include <inttypes.h>

struct heap_site {
	const struct data_object *object;
	struct data_type *type; /* That the result was taken for; NULL if it is not known. */
};

static bool is_system_source(const char *path)
{
	static const char *const folders[] = { "/usr/include/", "/include/c++/", "/lib/gcc/",
		                               "/lib/clang/", "/rustc/" };

	array_for_each(folder, folders)
		if (path && strstr(path, *folder))
			return true;
	return false;
}

static struct pmukit_error *write_site_name(struct analysis *analysis, const struct mapping *code,
                                            uint64_t call, struct text *name)
{
	AUTO_VECTOR struct source_frame_vector frames = { 0 };
	struct source_frame frame = { 0 };
	struct location location;
	bool is_outermost = true;

	TRY(locate_code(analysis->symbols, code, call, &location));
	TRY(debug_source_frames(analysis->debug, code->binary, location.address, &frames));
	vector_for_each(inlined, &frames) {
		frame = *inlined;
		is_outermost = inlined == vector_last(&frames);
		if (!is_system_source(frame.file))
			break;
	}
	if (!frame.function && is_outermost && location.symbol)
		frame.function = symbol_name(analysis->symbols, location.symbol);
	if (frame.function)
		text_printf(name, "%s (", frame.function);
	if (frame.file && frame.line)
		text_printf(name, "%s:%u", basename(frame.file), frame.line);
	else
		text_printf(name, "%s+0x%" PRIx64, code->binary->name, location.address + 1);
	if (frame.function)
		text_add_char(name, ')');
	return NULL;
}

static struct pmukit_error *describe_site(struct object_store *store, const struct mapping *code,
                                          uint64_t return_address, struct heap_site *site)
{
	AUTO_TEXT struct text name = { 0 };
	struct loaded_image loaded;

	text_add(&name, "heap: ");
	if (code)
		TRY(write_site_name(store->analysis, code, return_address - 1, &name));
	else
		text_printf(&name, "0x%" PRIx64, return_address);
	TRY(text_check(&name));
	TRY(object_named(store, OBJECT_HEAP, text_string(&name), NULL, &site->object));
	TRY(image_loaded_at(store, code, &loaded));
	if (!loaded.image)
		return NULL;
	return type_of_result(store, loaded.image, return_address - loaded.bias, &site->type);
}

static struct pmukit_error *site_of(struct object_store *store, const struct heap_allocation *block,
                                    struct heap_site **site)
{
	const struct address_space *space =
		tasks_view(store->analysis->tasks, &store->allocating_tasks, (int32_t)block->pid,
	                   (int32_t)block->pid, block->time)
			->user;
	struct recent_code *recent = &store->recent_sites[block->return_address % CODE_SLOTS];

	*site = recent->value;
	if (code_is_recent(recent, space, block->return_address))
		return NULL;

	const struct mapping *code = address_space_find(space, block->return_address - 1);
	uint64_t key[] = { (uintptr_t)code, block->return_address };

	TRY(memo_find(store, &store->sites, key, sizeof(key), sizeof(**site), (void **)site));
	if (!(*site)->object)
		TRY(describe_site(store, code, block->return_address, *site));
	*recent = (struct recent_code){ space, block->return_address, *site };
	return NULL;
}

/* A pointer to a class with virtual functions is as likely to lead to a larger, derived one. */
static bool fills_block(const struct data_type *type, const struct heap_allocation *block)
{
	if (type->is_flexible)
		return block->size >= vector_last(&type->members)->start;
	return block->size == type->size ||
	       (!type->is_polymorphic && block->size % type->size == 0);
}

/* Whether the base register held the start of a `type`, as far as the operand shows. */
static bool base_starts_element(const struct data_type *type, const struct heap_allocation *block,
                                const struct recovered_access *access)
{
	uint64_t offset = access->address - (uint64_t)access->displacement - block->start;

	if (access->has_index && access->outcome == RECOVERED_EXACT)
		return true;
	return type->is_flexible ? !offset : offset <= block->size && offset % type->size == 0;
}

/* What follows a header may fill whole headers by chance, but then its accesses seldom fit them. */
static bool fits_field(const struct recovered_access *access, const struct data_place *place)
{
	return !access->size || !place->field_size ||
	       (!strstr(place->field, "(padding)") &&
	        (access->address == place->field_start ||
	         access->address + access->size <= place->field_start + place->field_size));
}

/* As "link.next" does than "node.link.next", or a bare mutex than the member that it is. */
static bool says_less(const struct data_place *tried, const struct data_place *known)
{
	const char *member = strrchr(tried->field, '.');

	return tried->field_start == known->field_start &&
	       (!member || !strcmp(member, strrchr(known->field, '.') ?: ""));
}

static struct pmukit_error *try_type(struct object_store *store, struct data_type *type,
                                     const struct heap_allocation *block,
                                     const struct recovered_access *access,
                                     struct data_place *place)
{
	struct data_place tried = *place;

	if (!type || !fills_block(type, block))
		return NULL;
	TRY(place_field(store, type, block->start, access, &tried));
	if (!tried.field)
		return NULL;
	if (!type->is_flexible && access->address - block->start >= type->size &&
	    !fits_field(access, &tried))
		return NULL;
	if (!place->field || !says_less(&tried, place))
		*place = tried;
	return NULL;
}

struct pmukit_error *find_heap_block(struct object_store *store, const struct object_query *query,
                                     struct data_place *place)
{
	const struct recovered_access *access = query->access;
	const struct heap_allocation *block;
	struct data_type *pointed_at;
	struct heap_site *site;

	TRY(heap_log_find(store->heap, (uint32_t)query->task->pid, query->sample->time,
	                  access->address, &block));
	if (!block)
		return NULL;
	TRY(site_of(store, block, &site));
	*place = (struct data_place){ .object = site->object,
		                      .start = block->start,
		                      .generation = block->generation };
	TRY(try_type(store, site->type, block, access, place));
	TRY(base_type(store, query, &pointed_at));
	if (!pointed_at || pointed_at == site->type ||
	    !base_starts_element(pointed_at, block, access))
		return NULL;
	return try_type(store, pointed_at, block, access, place);
}
