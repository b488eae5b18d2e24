/* Heap blocks: the object is the call that allocated them, and their type comes from evidence. */
#include "object/call_sites.h"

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
	struct allocation_site site;

	TRY(heap_log_find(store->heap, (uint32_t)query->task->pid, query->sample->time,
	                  access->address, &block));
	if (!block)
		return NULL;
	TRY(find_allocation_site(store, block, &site));
	*place = (struct data_place){ .object = site.stack ?: site.object,
		                      .site = site.object,
		                      .start = block->start,
		                      .generation = block->generation };
	TRY(try_type(store, site.type, block, access, place));
	TRY(base_type(store, query, &pointed_at));
	if (!pointed_at || pointed_at == site.type ||
	    !base_starts_element(pointed_at, block, access))
		return NULL;
	return try_type(store, pointed_at, block, access, place);
}
