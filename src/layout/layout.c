#include "layout/layout.h"

#include "base/bisect.h"
#include "base/clock.h"
#include "memory/line_size.h"
#include "object/type_layout.h"

#define INSTANCE_BITS 14
#define LONGEST_JOINED_NAME 200
#define COMPANION_SAMPLES 20
#define CONTENTION_WINDOW (20 * MILLISECOND)
/* C code casts between a struct and the small one that it starts with. */
#define LARGEST_LEADING_STRUCT 32

/* A use of the struct at one address. */
struct struct_use {
	uint64_t key, time;
	const struct layout_field *field;
	int32_t tid, cpu;
	uint64_t contended_time; /* When a thread on another CPU last took a turn; 0 if none has. */
};

void layouts_free(struct layouts *layouts)
{
	vector_for_each(layout, &layouts->all) {
		vector_for_each(field, &layout->fields)
			vector_free(&field->threads);
		vector_free(&layout->fields);
		vector_free(&layout->proposal);
	}
	vector_free(&layouts->all);
	vector_free(&layouts->pairs);
	intern_table_free(&layouts->pair_keys);
	vector_free(&layouts->thread_indexes);
	vector_free(&layouts->code_samples);
	intern_table_free(&layouts->type_keys);
	intern_table_free(&layouts->thread_keys);
	intern_table_free(&layouts->code_keys);
	arena_free(&layouts->arena);
	access_stream_free(&layouts->stream);
}

static int compare_members(const void *left, const void *right)
{
	const struct type_member *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: strcmp(a->name, b->name);
}

static struct pmukit_error *add_hole(struct struct_layout *layout, uint64_t until)
{
	uint64_t start = layout->fields.count ? vector_last(&layout->fields)->start +
	                                                vector_last(&layout->fields)->size
	                                      : 0;

	if (start >= until || layout->record->has_hidden_members)
		return NULL;
	layout->hole_bytes += until - start;
	return vector_push(&layout->fields,
	                   (struct layout_field){ .start = start, .size = until - start });
}

static struct pmukit_error *add_member(struct layouts *layouts, struct struct_layout *layout,
                                       const struct type_member *member)
{
	struct layout_field *last = layout->fields.count ? vector_last(&layout->fields) : NULL;
	const struct data_type *type = member->type;
	uint64_t end = MAX(member->start, MIN(member->end, layout->size));

	if (last && member->start < last->start + last->size) {
		last->size = MAX(last->size, end - last->start);
		last->alignment = MAX(last->alignment, member->alignment);
		if (strlen(last->name) < LONGEST_JOINED_NAME)
			TRY_ALLOC(last->name = arena_printf(&layouts->arena, "%s|%s", last->name,
			                                    member->name));
		return NULL;
	}
	TRY(add_hole(layout, member->start));
	return vector_push(
		&layout->fields,
		(struct layout_field){
			.name = member->name,
			.start = member->start,
			.size = end - member->start,
			.alignment = member->alignment,
			.stays_first = member->is_inherited ||
	                               (!member->start && type->kind == TYPE_RECORD &&
	                                type->size <= LARGEST_LEADING_STRUCT &&
	                                layout->language == LANGUAGE_C),
			/* Before flexible arrays, C had arrays of one. */
			.stays_last =
				member->start == vector_last(&layout->record->members)->start &&
				type->kind == TYPE_ARRAY && type->size <= type->element->size });
}

static struct pmukit_error *find_layout(struct layouts *layouts, const struct data_place *place,
                                        struct struct_layout **layout)
{
	struct data_type *record = place->record;
	uint64_t key[] = { (uintptr_t)place->type, record->size, record->members.count };
	AUTO_VECTOR VECTOR(struct type_member) members = { 0 };
	uint32_t id;

	TRY(intern_add(&layouts->type_keys, key, sizeof(key), &id));
	if (id < layouts->all.count) {
		*layout = &layouts->all.items[id];
		return NULL;
	}
	TRY(vector_push(&layouts->all,
	                (struct struct_layout){ place->type, record, record->size,
	                                        .language = language_of_type(record) }));
	*layout = vector_last(&layouts->all);
	vector_for_each(member, &record->members)
		TRY(vector_push(&members, *member));
	vector_sort(&members, compare_members);
	vector_for_each(member, &members)
		TRY(add_member(layouts, *layout, member));
	return add_hole(*layout, record->size);
}

static struct layout_field *field_holding(const struct struct_layout *layout, uint64_t offset)
{
	size_t count = vector_partition(field, &layout->fields, field->start <= offset);
	struct layout_field *field = count ? &layout->fields.items[count - 1] : NULL;

	return field && (offset - field->start < field->size || field->stays_last) ? field : NULL;
}

static struct pmukit_error *count_thread(struct layouts *layouts, struct layout_field *field,
                                         int32_t tid)
{
	uint64_t key[] = { (uintptr_t)field, (uint64_t)tid };
	uint32_t id;

	TRY(intern_add(&layouts->thread_keys, key, sizeof(key), &id));
	if (id == layouts->thread_indexes.count) {
		TRY(vector_push(&layouts->thread_indexes, field->threads.count));
		TRY(vector_push(&field->threads, (struct field_thread){ .tid = tid }));
	}
	field->threads.items[layouts->thread_indexes.items[id]].samples++;
	return NULL;
}

struct pair_key {
	uintptr_t low, high;
};

static struct pair_key key_of_pair(const struct layout_field *a, const struct layout_field *b)
{
	return (struct pair_key){ MIN((uintptr_t)a, (uintptr_t)b),
		                  MAX((uintptr_t)a, (uintptr_t)b) };
}

struct field_pair layout_pair(const struct layouts *layouts, const struct layout_field *a,
                              const struct layout_field *b)
{
	struct pair_key key = key_of_pair(a, b);
	uint32_t id;

	return intern_find(&layouts->pair_keys, &key, sizeof(key), &id) ? layouts->pairs.items[id]
	                                                                : (struct field_pair){ 0 };
}

static struct pmukit_error *count_pair(struct layouts *layouts, struct pair_key key,
                                       bool is_in_turn)
{
	uint32_t id;

	TRY(intern_add(&layouts->pair_keys, &key, sizeof(key), &id));
	if (id == layouts->pairs.count)
		TRY(vector_push(&layouts->pairs, (struct field_pair){ 0 }));
	layouts->pairs.items[id].in_turn += is_in_turn;
	layouts->pairs.items[id].alongside += !is_in_turn;
	return NULL;
}

static uint64_t instance_key(const struct memory_access *access)
{
	const struct mapping *shared = access->shared_file;
	uint64_t start = access->operand.address - access->place.record_offset;
	uint64_t space =
		shared ? (uintptr_t)shared->binary
		       : (uint64_t)access->sample->pid + access->place.generation * BIT(22);

	return space * HASH_MULTIPLIER +
	       (shared ? start - shared->start + shared->file_offset : start);
}

static struct struct_use *slot_for(struct struct_use *table, uint64_t key)
{
	return &table[key * HASH_MULTIPLIER >> (64 - INSTANCE_BITS)];
}

/* `*is_contended` is whether threads on two CPUs have lately taken turns at this very struct. */
static struct pmukit_error *follow_instance(struct layouts *layouts,
                                            const struct memory_access *access,
                                            const struct layout_field *field, bool *is_contended)
{
	const struct sample *sample = access->sample;
	struct struct_use now = { instance_key(access), sample->time, field, sample->tid,
		                  .cpu = sample->cpu };
	struct struct_use *last = slot_for(layouts->instances, now.key);
	struct struct_use *own = slot_for(layouts->own_uses, now.key + now.tid * HASH_MULTIPLIER);
	bool is_recent = last->key == now.key && now.time - last->time <= CONTENTION_WINDOW;
	bool meets =
		is_recent && last->tid != now.tid && (now.cpu == NO_ID || last->cpu != now.cpu);

	now.contended_time = meets ? now.time : is_recent ? last->contended_time : 0;
	*is_contended = now.contended_time && now.time - now.contended_time <= CONTENTION_WINDOW;
	if (meets && own->key == now.key && own->tid == now.tid &&
	    now.time - own->time <= CONTENTION_WINDOW) {
		TRY(count_pair(layouts, key_of_pair(field, last->field), false));
		TRY(count_pair(layouts, key_of_pair(field, own->field), true));
	}
	*last = *own = now;
	return NULL;
}

/*
 * Misses overlap, and a line's later fields are hits, so samples alone would call fields cold that
 * every pass uses. The code around an access shows them, once it has had a few samples.
 */
static struct pmukit_error *note_companions(struct layouts *layouts, struct struct_layout *layout,
                                            const struct memory_access *access)
{
	const struct recovered_access *operand = &access->operand;
	AUTO_VECTOR struct distance_vector distances = { 0 };
	uint64_t key[] = { access->frame, (uintptr_t)layout->name, access->place.record_offset };
	size_t known = layouts->code_keys.keys.count;
	uint32_t id;

	TRY(intern_add(&layouts->code_keys, key, sizeof(key), &id));
	if (id >= known)
		TRY(vector_push(&layouts->code_samples, 0));
	if (++layouts->code_samples.items[id] != COMPANION_SAMPLES || !operand->size)
		return NULL;
	TRY(access_stream_companions(&layouts->stream, access, &distances));
	vector_for_each(distance, &distances) {
		uint64_t offset = access->place.record_offset + (uint64_t)*distance;
		struct layout_field *field =
			offset < layout->size ? field_holding(layout, offset) : NULL;

		if (field && field->name)
			field->is_companion = true;
	}
	return NULL;
}

static struct pmukit_error *count_access(void *context, const struct memory_access *access)
{
	struct layouts *layouts = context;
	const struct recovered_access *operand = &access->operand;
	struct struct_layout *layout;

	if (access->is_filtered_out)
		return NULL;
	layouts->samples++;
	layouts->method = access->method;
	if (!access->place.field ||
	    (layouts->only_type && strcmp(layouts->only_type, access->place.type) != 0))
		return NULL;
	TRY(find_layout(layouts, &access->place, &layout));

	struct layout_field *field = field_holding(layout, access->place.record_offset);
	bool contended = false;

	if (!field)
		return NULL;
	if (operand->outcome == RECOVERED_EXACT)
		TRY(follow_instance(layouts, access, field, &contended));
	layout->samples++;
	layout->type_only += access_is_type_only(access);
	layout->contended += contended;
	field->samples++;
	field->reads += operand->reads;
	field->writes += operand->writes;
	field->contended_writes += contended && operand->writes;
	TRY(count_thread(layouts, field, access->sample->tid));
	return note_companions(layouts, layout, access);
}

static int compare_layouts(const void *left, const void *right)
{
	const struct struct_layout *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->name, b->name) ?: COMPARE(a->size, b->size);
}

struct pmukit_error *layouts_read(struct layouts *layouts, struct analysis *analysis,
                                  const struct filter *filter, size_t limit,
                                  struct notices *notices)
{
	layouts->line_size = layouts->line_size ?: recorded_line_size(analysis->header);
	TRY_ALLOC(layouts->instances =
	                  ARENA_NEW(&layouts->arena, struct struct_use, BIT(INSTANCE_BITS)));
	TRY_ALLOC(layouts->own_uses =
	                  ARENA_NEW(&layouts->arena, struct struct_use, BIT(INSTANCE_BITS)));
	TRY(access_stream_run(&layouts->stream, analysis, filter, count_access, layouts));
	vector_sort(&layouts->all, compare_layouts);
	layouts->shown = MIN(layouts->all.count, limit ?: SIZE_MAX);
	for (size_t i = 0; i < layouts->shown; i++)
		TRY(layout_advise(layouts, &layouts->all.items[i]));
	if (layouts->samples && !layouts->all.count && layouts->only_type)
		TRY(notices_add(notices, NOTICE_FILTER,
		                "pmukit mem report --sort type lists the types",
		                "no sample is in a type named '%s'", layouts->only_type));
	else if (layouts->samples && !layouts->all.count)
		TRY(notices_add(notices, NOTICE_MISSING_NAMES, "types need debug information",
		                "no sample is in a struct of a known type"));
	return access_stream_notices(&layouts->stream, layouts->samples, notices);
}
