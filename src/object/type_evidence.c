/* A heap block has no type of its own, but the variables that point at it do. */
#include "object/state.h"
#include "object/type_moves.h"
#include "symbol/elf_file.h"

#define MOST_INSTRUCTIONS 24
#define REGISTER_COUNT 32

/* The record that a pointer leads to, or NULL. Any code may use a `char *`, so that proves nothing.
 */
static struct pmukit_error *target_of(struct object_store *store, struct data_type *pointer,
                                      struct data_type **target)
{
	*target = NULL;
	TRY(type_unwrap_pointer(&store->fields.types, &pointer));
	if (pointer && pointer->kind == TYPE_POINTER)
		TRY(type_of(&store->fields.types, &pointer->die, target));
	if (*target && (*target)->kind == TYPE_ARRAY)
		*target = (*target)->element;
	if (*target && ((*target)->kind != TYPE_RECORD || !(*target)->size))
		*target = NULL;
	return *target ? type_read_members(&store->fields.types, *target) : NULL;
}

/* A record starts where its base class and its first member do, so the largest says the most. */
static struct pmukit_error *register_target(struct object_store *store, struct local_vector *locals,
                                            unsigned number, struct data_type **largest)
{
	bool is_tied = false;

	*largest = NULL;
	vector_for_each(local, locals) {
		struct data_type *type;

		if (local->location.kind != LOCATION_REGISTER || local->location.base != number)
			continue;
		TRY(type_of(&store->fields.types, &local->die, &type));
		TRY(target_of(store, type, &type));
		if (!type || !type->members.count || (*largest && type->size < (*largest)->size))
			continue;
		if (*largest && type->size == (*largest)->size) {
			is_tied |= type->die.addr != (*largest)->die.addr;
		} else {
			*largest = type;
			is_tied = false;
		}
	}
	if (is_tied)
		*largest = NULL;
	return NULL;
}

/* Follows pointers, such as a call's result, through a run of instructions. */
struct trace {
	struct object_store *store;
	struct data_image *image;
	struct local_vector locals;
	uint64_t holders; /* A bit for each register that has the result. */
	struct data_type *targets[REGISTER_COUNT]; /* Of pointers that were loaded on the way. */
};

static void trace_free(struct trace *trace)
{
	vector_free(&trace->locals);
}

/* The target of the pointer that lies `offset` bytes into a `type`. */
static struct pmukit_error *target_within(struct object_store *store, struct data_type *type,
                                          uint64_t offset, struct data_type **target)
{
	struct type_field field;

	if (!type || offset >= type->size)
		return NULL;
	TRY(field_at(&store->fields, type, "", offset, &field));
	return field.offset == offset ? target_of(store, field.type, target) : NULL;
}

static struct pmukit_error *target_in_memory(struct trace *trace, const struct move_operand *cell,
                                             struct data_type **target)
{
	struct object_store *store = trace->store;
	struct data_type *type;

	*target = NULL;
	if (cell->kind == OPERAND_FIXED) {
		struct fixed_variable *global =
			variable_before(&trace->image->variables, cell->offset);

		if (!global)
			return NULL;
		TRY(type_of(&store->fields.types, &global->die, &type));
		return target_within(store, type, cell->offset - global->address, target);
	}
	if (cell->kind != OPERAND_RELATIVE)
		return NULL;
	vector_for_each(local, &trace->locals) {
		if (*target || local->location.kind != LOCATION_MEMORY ||
		    local->location.base != cell->number)
			continue;
		TRY(type_of(&store->fields.types, &local->die, &type));
		TRY(target_within(store, type, cell->offset - (uint64_t)local->location.offset,
		                  target));
	}
	if (*target)
		return NULL;
	TRY(register_target(store, &trace->locals, cell->number, &type));
	return target_within(store, type ?: trace->targets[cell->number], cell->offset, target);
}

/* Sets `*type` if the instruction stores the result in a typed pointer. */
static struct pmukit_error *follow_move(struct trace *trace, const struct move *move,
                                        struct data_type **type)
{
	bool has_result =
		move->from.kind == OPERAND_REGISTER && trace->holders & BIT(move->from.number);
	struct data_type *loaded;

	TRY(target_in_memory(trace, &move->from, &loaded));
	if (move->from.kind == OPERAND_REGISTER) {
		TRY(register_target(trace->store, &trace->locals, move->from.number, &loaded));
		loaded = loaded ?: trace->targets[move->from.number];
	}
	if (has_result)
		TRY(target_in_memory(trace, &move->to, type));
	trace->holders &= ~move->overwritten;
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (move->overwritten & BIT(i))
			trace->targets[i] = NULL;
	if (move->to.kind == OPERAND_REGISTER) {
		trace->holders |= has_result ? BIT(move->to.number) : 0;
		trace->targets[move->to.number] = loaded;
	}
	return NULL;
}

static struct pmukit_error *image_open(struct object_store *store, struct data_image *image)
{
	if (store->open_image == image)
		return NULL;
	elf_file_close(&store->open_file);
	store->open_image = image;
	return binary_open(store->analysis->symbols, image->binary, PART_LOADED, &store->open_file);
}

struct pmukit_error *type_of_result(struct object_store *store, struct data_image *image,
                                    uint64_t return_address, struct data_type **type)
{
	AUTO(trace_free) struct trace trace = { .store = store, .image = image };
	uint64_t address = return_address;
	Dwarf_CFI *frames;
	bool has_branched = false;
	struct move move;
	unsigned result;

	*type = NULL;
	TRY(image_open(store, image));
	if (!move_result_register(store->open_file.elf, &result))
		return NULL;
	TRY(image_read_variables(store, image));
	TRY(debug_eh_frame(store->analysis->debug, image->binary, &frames));
	trace.holders = BIT(result);
	for (unsigned step = 0; step < MOST_INSTRUCTIONS && trace.holders && !*type; step++) {
		trace.locals.count = 0;
		TRY(variables_at(&image->variables, frames, address, &trace.locals));
		for (unsigned i = 0; i < REGISTER_COUNT && !*type; i++)
			if (trace.holders & BIT(i))
				TRY(register_target(store, &trace.locals, i, type));
		/* A call after a test may be to abort(), and what follows that is another path. */
		if (*type || !move_decode(store->open_file.elf, address, &move) ||
		    (has_branched && move.kind == MOVE_CALL))
			break;
		TRY(follow_move(&trace, &move, type));
		has_branched |= move.kind == MOVE_BRANCH;
		address += move.length;
	}
	return NULL;
}

/* A temporary has no variable, but the pointer that it was loaded or copied from has a type. */
struct pmukit_error *type_in_register(struct object_store *store, struct data_image *image,
                                      uint64_t address, unsigned run_bytes, unsigned number,
                                      struct data_type **type)
{
	AUTO(trace_free) struct trace trace = { .store = store, .image = image };
	struct data_type *unused;
	Dwarf_CFI *frames;
	struct move move;

	TRY(image_read_variables(store, image));
	TRY(variables_at(&image->variables, NULL, address, &trace.locals));
	TRY(register_target(store, &trace.locals, number, type));
	if (*type || !run_bytes || !image->variables.functions.count)
		return NULL;
	TRY(image_open(store, image));
	TRY(debug_eh_frame(store->analysis->debug, image->binary, &frames));
	for (uint64_t at = address - run_bytes; at < address; at += move.length) {
		if (!move_decode(store->open_file.elf, at, &move))
			return NULL;
		trace.locals.count = 0;
		if (move.kind == MOVE_COPY)
			TRY(variables_at(&image->variables, frames, at, &trace.locals));
		TRY(follow_move(&trace, &move, &unused));
	}
	*type = trace.targets[number];
	return NULL;
}
