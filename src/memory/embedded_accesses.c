/* The stored numbers are not trusted: what reports take for granted is made true here. */
#include "memory/embedded_accesses.h"

#include "object/type_layout.h"
#include "symbol/embedded.h"

#define LONGEST_STORED_NAME 65536
#define MOST_COMPANIONS 4096

void embedded_accesses_free(struct embedded_accesses *accesses)
{
	vector_for_each(record, &accesses->records)
		if (*record)
			vector_free(&(*record)->members);
	vector_free(&accesses->records);
	vector_free(&accesses->places);
	arena_free(&accesses->arena);
}

static const char *name_at(const struct embedded_accesses *accesses, uint64_t offset)
{
	const char *name = embedded_string(accesses->symbols, offset);

	return name && strnlen(name, LONGEST_STORED_NAME) < LONGEST_STORED_NAME ? name : NULL;
}

static uint64_t usable_alignment(uint64_t stored)
{
	return stored && stored <= LARGEST_ALIGNMENT ? stored & -stored : 1;
}

static struct pmukit_error *read_member(struct embedded_accesses *accesses,
                                        const struct embedded_member *stored,
                                        struct data_type *record)
{
	struct data_type *types = ARENA_NEW(&accesses->arena, struct data_type, 2);

	TRY_ALLOC(types);
	types[0] = (struct data_type){ stored->type_kind <= TYPE_RECORD ? stored->type_kind
		                                                        : TYPE_SCALAR,
		                       stored->type_size, .element = &types[1] };
	types[1].size = stored->element_size;
	return vector_push(&record->members,
	                   (struct type_member){ name_at(accesses, stored->name) ?: "",
	                                         stored->start, stored->end, types,
	                                         usable_alignment(stored->alignment),
	                                         .is_inherited = stored->is_inherited });
}

/* Leaves `*found` NULL if there is no such row. */
static struct pmukit_error *read_record(struct embedded_accesses *accesses, uint64_t row,
                                        struct data_type **found)
{
	const struct embedded_record *stored =
		embedded_row(accesses->symbols, EMBEDDED_RECORDS, row);
	const struct embedded_member *member;

	if (!stored)
		return NULL;
	while (accesses->records.count <= row)
		TRY(vector_push(&accesses->records, NULL));
	if ((*found = accesses->records.items[row]))
		return NULL;
	TRY_ALLOC(*found = accesses->records.items[row] =
	                  ARENA_NEW(&accesses->arena, struct data_type, 1));
	**found = (struct data_type){
		.kind = TYPE_RECORD,
		.size = stored->size,
		.language = (int)stored->language,
		.has_read_members = true,
		.has_hidden_members = stored->flags & RECORD_HAS_HIDDEN_MEMBERS,
		.is_flexible = stored->flags & RECORD_IS_FLEXIBLE,
		.alignment = usable_alignment(stored->alignment),
	};
	/* Records that claim the same members must not take more memory than the table does. */
	for (uint64_t i = 0;
	     i < stored->member_count &&
	     embedded_row(accesses->symbols, EMBEDDED_MEMBERS, accesses->members_read) &&
	     (member = embedded_row(accesses->symbols, EMBEDDED_MEMBERS, stored->first_member + i));
	     i++, accesses->members_read++)
		TRY(read_member(accesses, member, *found));
	return NULL;
}

static struct pmukit_error *read_place(struct embedded_accesses *accesses,
                                       const struct embedded_access_kind *kind,
                                       struct data_place *place)
{
	enum object_kind object_kind =
		kind->object_kind <= OBJECT_KERNEL ? kind->object_kind : OBJECT_UNKNOWN;
	const char *stack =
		accesses->shows_stacks ? name_at(accesses, kind->allocation_stack) : NULL;
	const char *field = name_at(accesses, kind->field), *type = name_at(accesses, kind->type);

	TRY(object_named(accesses->objects, object_kind,
	                 name_at(accesses, kind->object) ?: "[unknown]",
	                 (const void *)(uintptr_t)kind->object_number, &place->object));
	place->site = object_kind == OBJECT_HEAP ? place->object : NULL;
	place->field_size = kind->field_size;
	if (stack)
		TRY(object_named(accesses->objects, OBJECT_HEAP, stack, NULL, &place->object));
	if (field && type)
		TRY(read_record(accesses, kind->record_plus_one - 1, &place->record));
	if (!place->record)
		return NULL;
	return object_store_keep_name(accesses->objects, field, &place->field)
	               ?: object_store_keep_name(accesses->objects, type, &place->type);
}

static struct pmukit_error *find_place(struct embedded_accesses *accesses,
                                       const struct embedded_access *stored,
                                       struct data_place *place)
{
	while (accesses->places.count <= stored->kind)
		TRY(vector_push(&accesses->places, NULL));

	const struct data_place **known = &accesses->places.items[stored->kind];

	if (!*known) {
		struct data_place read = { 0 };

		TRY(read_place(accesses, accesses->latest, &read));
		TRY_ALLOC(*known = arena_copy(&accesses->arena, &read, sizeof(read)));
	}
	*place = **known;
	place->start = stored->start;
	place->generation = stored->generation;
	place->field_start = stored->field_start;
	place->record_offset = stored->record_offset;
	return NULL;
}

struct pmukit_error *embedded_accesses_find(struct embedded_accesses *accesses,
                                            struct memory_access *access)
{
	const struct embedded_access *stored =
		embedded_find_access(accesses->symbols, access->sample);
	const struct embedded_access_kind *kind = accesses->latest =
		stored ? embedded_row(accesses->symbols, EMBEDDED_ACCESS_KINDS, stored->kind)
		       : NULL;

	if (!kind)
		return NULL;
	access->operand = (struct recovered_access){
		.outcome = MIN(kind->outcome, RECOVERED_UNKNOWN),
		.address = stored->address,
		.instruction = stored->instruction,
		.size = (unsigned)kind->size,
		.reads = kind->flags & ACCESS_READS,
		.writes = kind->flags & ACCESS_WRITES,
		.is_locked = kind->flags & ACCESS_IS_LOCKED,
		.base_register = NO_REGISTER,
	};
	if (access->operand.outcome == RECOVERED_UNKNOWN)
		access->operand.why_unknown = name_at(accesses, kind->why_unknown) ?: "";
	if (kind->flags & ACCESS_IS_SHARED)
		access->shared_file = address_space_find(access->task->user, stored->address);
	return find_place(accesses, stored, &access->place);
}

struct pmukit_error *embedded_accesses_companions(const struct embedded_accesses *accesses,
                                                  struct distance_vector *distances)
{
	const struct embedded_access_kind *kind = accesses->latest;
	const uint64_t *word;

	for (uint64_t i = 0;
	     i < MIN(kind->word_count, MOST_COMPANIONS) &&
	     (word = embedded_row(accesses->symbols, EMBEDDED_WORDS, kind->first_word + i));
	     i++)
		TRY(vector_push(distances, (int64_t)*word));
	return NULL;
}
