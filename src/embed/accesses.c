#include "embed/accesses.h"

#include "memory/accesses.h"
#include "object/type_layout.h"
#include "profile/stacks.h"

struct access_pass {
	struct stored_accesses *stored;
	struct analysis analysis;
	struct access_stream stream;
	struct intern_table kinds, records; /* By row. */
};

static void access_pass_free(struct access_pass *pass)
{
	intern_table_free(&pass->kinds);
	intern_table_free(&pass->records);
	access_stream_free(&pass->stream);
	analysis_free(&pass->analysis);
}

static struct pmukit_error *add_record(struct access_pass *pass, const struct data_type *record,
                                       uint64_t *row_plus_one)
{
	struct embedded_writer *writer = pass->stored->writer;
	struct embedded_record row = {
		record->size,
		record->alignment,
		(uint64_t)record->language,
		(record->has_hidden_members ? RECORD_HAS_HIDDEN_MEMBERS : 0) |
			(record->is_flexible ? RECORD_IS_FLEXIBLE : 0),
		embedded_row_count(writer, EMBEDDED_MEMBERS),
		record->members.count,
	};
	uint32_t id;

	TRY(intern_add(&pass->records, &(uintptr_t){ (uintptr_t)record }, sizeof(uintptr_t), &id));
	*row_plus_one = id + 1;
	if (id < embedded_row_count(writer, EMBEDDED_RECORDS))
		return NULL;
	vector_for_each(member, &record->members) {
		const struct data_type *type = member->type;
		struct embedded_member stored = {
			.start = member->start,
			.end = member->end,
			.alignment = member->alignment,
			.is_inherited = member->is_inherited,
			.type_kind = type->kind,
			.type_size = type->size,
			.element_size = type->element ? type->element->size : 0,
		};

		TRY(embedded_add_string(writer, member->name, &stored.name));
		TRY(embedded_add_row(writer, EMBEDDED_MEMBERS, &stored));
	}
	return embedded_add_row(writer, EMBEDDED_RECORDS, &row);
}

static struct pmukit_error *add_companions(struct access_pass *pass,
                                           const struct memory_access *access,
                                           struct embedded_access_kind *kind)
{
	AUTO_VECTOR struct distance_vector distances = { 0 };

	if (access->operand.size)
		TRY(access_stream_companions(&pass->stream, access, &distances));
	kind->first_word = embedded_row_count(pass->stored->writer, EMBEDDED_WORDS);
	kind->word_count = distances.count;
	vector_for_each(distance, &distances)
		TRY(embedded_add_row(pass->stored->writer, EMBEDDED_WORDS, distance));
	return NULL;
}

static struct pmukit_error *add_kind(struct access_pass *pass, const struct memory_access *access,
                                     uint64_t *row)
{
	struct embedded_writer *writer = pass->stored->writer;
	const struct recovered_access *operand = &access->operand;
	const struct data_place *place = &access->place;
	const struct data_object *object = place->site ?: place->object;
	struct embedded_access_kind kind = {
		.outcome = operand->outcome,
		.size = operand->size,
		.flags = (operand->reads ? ACCESS_READS : 0) |
		         (operand->writes ? ACCESS_WRITES : 0) |
		         (operand->is_locked ? ACCESS_IS_LOCKED : 0) |
		         (access->shared_file ? ACCESS_IS_SHARED : 0),
		.object_kind = object->kind,
		.object_number = object->kind == OBJECT_GLOBAL ? object->id : 0,
		.field_size = place->field_size,
	};
	/* A field's companions depend on the instruction. */
	uint64_t key[] = { kind.outcome,
		           kind.size,
		           kind.flags,
		           kind.field_size,
		           (uintptr_t)operand->why_unknown,
		           object->id,
		           place->object->id,
		           (uintptr_t)place->field,
		           (uintptr_t)place->record,
		           place->field ? access->frame : 0 };
	uint32_t id;

	TRY(intern_add(&pass->kinds, key, sizeof(key), &id));
	*row = id;
	if (id < embedded_row_count(writer, EMBEDDED_ACCESS_KINDS))
		return NULL;
	TRY(embedded_add_string(writer, operand->why_unknown, &kind.why_unknown));
	TRY(embedded_add_string(writer, object->name, &kind.object));
	if (place->site)
		TRY(embedded_add_string(writer, place->object->name, &kind.allocation_stack));
	if (place->field) {
		TRY(embedded_add_string(writer, place->field, &kind.field));
		TRY(embedded_add_string(writer, place->type, &kind.type));
		TRY(add_record(pass, place->record, &kind.record_plus_one));
		TRY(add_companions(pass, access, &kind));
	}
	return embedded_add_row(writer, EMBEDDED_ACCESS_KINDS, &kind);
}

static struct pmukit_error *add_access(void *context, const struct memory_access *access)
{
	struct access_pass *pass = context;
	struct embedded_writer *writer = pass->stored->writer;
	const struct data_place *place = &access->place;
	struct embedded_access row = {
		.time = access->sample->time,
		.digest = embedded_access_digest(access->sample),
		.instruction = access->operand.instruction,
		.address = access->operand.address,
		.start = place->start,
		.generation = place->generation,
		.field_start = place->field_start,
		.record_offset = place->record_offset,
	};
	uint32_t id;

	/* A later report may be given the binary. */
	if (access->is_filtered_out || !strcmp(access->operand.why_unknown ?: "", UNREADABLE_CODE))
		return NULL;
	TRY(intern_add(&pass->stored->samples, &row, offsetof(struct embedded_access, kind), &id));
	if (id < embedded_row_count(writer, EMBEDDED_ACCESSES))
		return NULL;
	return add_kind(pass, access, &row.kind)
	               ?: embedded_add_row(writer, EMBEDDED_ACCESSES, &row);
}

/* Any recording with DWARF stacks has registers too, but few are made for their data. */
static bool is_meant_for_memory(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->attr.mmap_data)
			return !recording_needs_unwinding(header);
	return false;
}

struct pmukit_error *stored_accesses_read(struct stored_accesses *stored, const char *path,
                                          const struct symbol_options *options,
                                          struct notices *notices)
{
	AUTO(access_pass_free) struct access_pass pass = { stored, .stream.shows_stacks = true };
	AUTO_NOTICES struct notices of_names = { 0 };
	struct filter everything = { 0 };

	TRY(analysis_open(&pass.analysis, path, options));

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		access_stream_run(&pass.stream, &pass.analysis, &everything, add_access, &pass);

	/* Whatever else is wrong with the file, the pass for its code meets it too. */
	if (error)
		return pmukit_error_cause(error) == PMUKIT_INVALID ? NULL : TAKE(error);
	TRY(access_stream_name_notices(&pass.stream, &of_names));
	vector_for_each(notice, &of_names)
		TRY(embedded_add_notice(stored->writer, 0, ON_ACCESS, notice));
	if (!is_meant_for_memory(pass.analysis.header))
		return NULL;
	return notices_add_all(notices, symbol_store_notices(pass.analysis.symbols))
	               ?: notices_add_all(notices, &of_names);
}

uint64_t stored_accesses_instruction(const struct stored_accesses *stored,
                                     const struct sample *sample)
{
	uint64_t key[] = { sample->time, embedded_access_digest(sample) };
	const struct embedded_access *row;
	uint32_t id;

	if (!intern_find(&stored->samples, key, sizeof(key), &id))
		return 0;
	row = embedded_stored_row(stored->writer, EMBEDDED_ACCESSES, id);
	return row->instruction;
}
