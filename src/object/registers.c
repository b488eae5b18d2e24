/* What an access's base register is declared to point at names a field, with no address. */
#include "object/state.h"

struct base_register {
	bool is_described;
	struct data_type *type;
};

struct pmukit_error *base_type(struct object_store *store, const struct object_query *query,
                               struct data_type **type)
{
	const struct recovered_access *access = query->access;
	const struct address_space *space = query->task->user;
	struct recent_code *recent = &store->recent_bases[access->instruction % CODE_SLOTS];
	struct base_register *base = recent->value;

	*type = NULL;
	if (access->base_register < 0 || !access->size ||
	    query->sample->cpumode != PERF_RECORD_MISC_USER)
		return NULL;
	if (!code_is_recent(recent, space, access->instruction)) {
		const struct mapping *code = address_space_find(space, access->instruction);
		uint64_t key[] = { (uintptr_t)code, access->instruction };
		struct loaded_image loaded;

		TRY(memo_find(store, &store->register_types, key, sizeof(key), sizeof(*base),
		              (void **)&base));
		TRY(image_loaded_at(store, code, &loaded));
		if (!base->is_described && loaded.image)
			TRY(type_in_register(store, loaded.image, access->instruction - loaded.bias,
			                     access->run_bytes, (unsigned)access->base_register,
			                     &base->type));
		base->is_described = true;
		*recent = (struct recent_code){ space, access->instruction, base };
	}
	*type = base->type;
	return NULL;
}

/* Compilers fold a member's offset into an index, so the displacement may be another member's. */
static bool index_hides_member(const struct data_type *type, uint64_t offset)
{
	bool has_array = false;

	vector_for_each(member, &type->members) {
		if (member->type->kind == TYPE_ARRAY && offset >= member->start &&
		    offset < member->end)
			return false;
		has_array |= member->type->kind == TYPE_ARRAY || member->type->kind == TYPE_RECORD;
	}
	return has_array;
}

struct pmukit_error *place_by_register(struct object_store *store, const struct object_query *query,
                                       struct data_place *place)
{
	const struct recovered_access *access = query->access;
	uint64_t offset = (uint64_t)access->displacement;
	struct type_field field;
	struct data_type *type;

	TRY(base_type(store, query, &type));
	if (!type || access->displacement < 0 || (offset >= type->size && !type->is_flexible) ||
	    (access->has_index && index_hides_member(type, offset)))
		return NULL;
	TRY(field_at(&store->fields, type, "(unnamed)", offset, &field));
	if (!field.name || strstr(field.name, "(padding)"))
		return NULL;
	place->field = field.name;
	place->type = field.record_name;
	place->record = field.record;
	place->record_offset = offset;
	if (access->outcome == RECOVERED_EXACT && field.size) {
		place->field_start = access->address - (offset - field.offset);
		place->field_size = field.size;
	}
	return NULL;
}
