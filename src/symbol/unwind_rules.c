#include "symbol/unwind_rules.h"
#include "symbol/dwarf_state.h"
#include "symbol/eh_frame.h"
#include "symbol/elf_maker.h"
#include "symbol/jit.h"
#include <stdalign.h>

#define SHORT_RULE_SIZE 3 /* What dwarf_frame_register() wants room for. */

/* Each address has its own copy of its expressions. */
#define LONGEST_EXPRESSION 256

/* Few files have one, and to open their DWARF may mean unpacking hundreds of megabytes. */
static struct pmukit_error *seek_debug_frame(struct debug_info *debug, struct binary_debug *state)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };
	GElf_Shdr header;

	if (state->has_sought_debug_frame)
		return NULL;
	state->has_sought_debug_frame = true;
	TRY(binary_open(debug->store, state->binary, PART_DWARF, &file));
	state->has_debug_frame = elf_section_named(file.elf, ".debug_frame", &header) ||
	                         elf_section_named(file.elf, ".zdebug_frame", &header);
	return state->has_debug_frame ? binary_debug_open_dwarf(debug, state) : NULL;
}

/* Leaves `*frame` as it is if there is none. */
static struct pmukit_error *find_frame(struct debug_info *debug, struct binary *binary,
                                       uint64_t address, Dwarf_Frame **frame)
{
	struct binary_debug *state;
	Dwarf_Frame *found;
	Dwarf_CFI *eh_frame;

	TRY(debug_eh_frame(debug, binary, &eh_frame));
	if (dwarf_cfi_addrframe(eh_frame, address, &found) != 0) {
		TRY(binary_debug_of(debug, binary, &state));
		TRY(seek_debug_frame(debug, state));
		if (!state->has_debug_frame ||
		    dwarf_cfi_addrframe(dwarf_getcfi(state->own.dwarf), address, &found) != 0)
			return NULL;
	}
	*frame = found;
	return NULL;
}

/* As libdw spells a CFA's usual rule, and that of a register that was saved in the frame. */
static bool simplify(const struct unwind_abi *abi, const Dwarf_Op *operations,
                     struct expression *sum)
{
	uint64_t offset;

	if (sum->count == 1 && operations[0].atom == DW_OP_bregx)
		offset = operations[0].number2;
	else if (sum->count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	         operations[1].atom == DW_OP_plus_uconst)
		offset = operations[1].number;
	else
		return false;
	if (offset != (uint64_t)(int32_t)offset)
		return false;
	sum->offset = (int32_t)offset;
	sum->form = sum->count == 1 ? EXPRESSION_FROM_REGISTER : EXPRESSION_FROM_FRAME;
	sum->base = sum->count == 1 ? unwind_abi_register(abi, operations[0].number) : 0;
	return true;
}

static struct pmukit_error *copy_expression(struct arena *arena, const struct unwind_abi *abi,
                                            const Dwarf_Op *operations, size_t count,
                                            struct expression *copy)
{
	static const Dwarf_Op never_computed = { .atom = DW_OP_drop };

	if (count > LONGEST_EXPRESSION) {
		*copy = (struct expression){ .operations = &never_computed, .count = 1 };
		return NULL;
	}
	*copy = (struct expression){ .count = (uint16_t)count };
	if (count && !simplify(abi, operations, copy))
		TRY_ALLOC(copy->operations =
		                  arena_copy(arena, operations, count * sizeof(*operations)));
	return NULL;
}

static struct pmukit_error *copy_rule(struct arena *arena, const struct unwind_abi *abi,
                                      Dwarf_Frame *frame, int dwarf_number,
                                      struct expression *place, bool *is_undefined)
{
	Dwarf_Op room[SHORT_RULE_SIZE], *operations = NULL;
	size_t count = 0;

	if (dwarf_frame_register(frame, dwarf_number, room, &operations, &count) != 0)
		count = 0;
	*is_undefined = !count && operations;
	return copy_expression(arena, abi, operations, count, place);
}

/* libdw spells out what holds without a rule: the caller's stack pointer is the frame's address. */
static bool is_usual_stack_pointer(const struct unwind_abi *abi, const struct register_rule *rule)
{
	const Dwarf_Op *operations = rule->place.operations;

	return rule->number == abi->stack_pointer && !abi->frame_address_bias && operations &&
	       rule->place.count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	       operations[1].atom == DW_OP_stack_value;
}

static void bound_slots(struct frame_rules *rules)
{
	rules->is_all_in_frame = rules->return_address.form == EXPRESSION_FROM_FRAME;
	rules->lowest_offset = rules->highest_offset = rules->return_address.offset;
	for (size_t i = 0; i < rules->saved_count; i++) {
		const struct expression *place = &rules->saved[i].place;

		rules->is_all_in_frame &= place->form == EXPRESSION_FROM_FRAME;
		rules->lowest_offset = MIN(rules->lowest_offset, place->offset);
		rules->highest_offset = MAX(rules->highest_offset, place->offset);
	}
}

/*
 * libdw also calls a register undefined when nothing mentions it, even one that calls preserve,
 * such as x86-64's rbx. So only the return address is ever taken to be undefined.
 */
static struct pmukit_error *copy_saved_registers(struct arena *arena, Dwarf_Frame *frame,
                                                 const struct unwind_abi *abi,
                                                 struct register_rule *saved, uint8_t *count)
{
	for (const struct register_run *run = abi->runs; run->count; run++) {
		for (uint8_t i = 0; i < run->count; i++) {
			struct register_rule *rule = &saved[*count];
			bool is_undefined;

			rule->number = run->perf + i;
			if (rule->number == abi->program_counter)
				continue;
			TRY(copy_rule(arena, abi, frame, run->dwarf + i, &rule->place,
			              &is_undefined));
			*count += rule->place.count > 0 && !is_usual_stack_pointer(abi, rule);
		}
	}
	return NULL;
}

/* Most addresses have the same rules as others. With one copy of each they stay in the cache. */
static struct pmukit_error *copy_rules(struct debug_info *debug, Dwarf_Frame *frame,
                                       const struct unwind_abi *abi,
                                       const struct frame_rules **result)
{
	alignas(struct frame_rules) char
		room[sizeof(struct frame_rules) + REGISTER_LIMIT * sizeof(struct register_rule)] = {
			0
		};
	struct frame_rules *rules = (struct frame_rules *)room;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rules->is_signal_frame);
	struct arena *arena = &debug->arena;
	Dwarf_Op *operations;
	size_t count;
	uint32_t id;

	if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0)
		return NULL;
	rules->return_register = unwind_abi_register(abi, (uint64_t)return_column);
	TRY(copy_expression(arena, abi, operations, count, &rules->frame_address));
	TRY(copy_rule(arena, abi, frame, return_column, &rules->return_address,
	              &rules->is_outermost));
	TRY(copy_saved_registers(arena, frame, abi, rules->saved, &rules->saved_count));
	bound_slots(rules);
	TRY(intern_add(&debug->distinct_rules, rules,
	               sizeof(*rules) + rules->saved_count * sizeof(*rules->saved), &id));
	*result = (const struct frame_rules *)debug->distinct_rules.keys.items[id].bytes;
	return NULL;
}

DEFINE_AUTO_POINTER(dwarf_cfi_end, Dwarf_CFI)

/* The table is for one function, so its own addresses, which runtimes get wrong, do not matter. */
static struct pmukit_error *copy_jit_rules(struct debug_info *debug, const struct unwind_abi *abi,
                                           const struct binary *binary, uint64_t address,
                                           const struct frame_rules **rules)
{
	struct interned table = jit_eh_frame(binary, address, &address);
	AUTO_VECTOR struct function_bounds_vector functions = { 0 };
	AUTO_TEXT struct text image = { 0 };
	AUTO_ELF_FILE struct elf_file file = { 0 };

	if (abi->word_size != sizeof(uint64_t) || !elf_machine_of_arch(abi->arch))
		return NULL;
	elf_make_headers(&image, elf_machine_of_arch(abi->arch), debug->header->big_endian,
	                 &(struct made_section){ ".eh_frame", table.length }, 1);
	text_add_bytes(&image, table.bytes, table.length);
	TRY(text_check(&image));
	TRY(elf_file_open_image(image.data, image.length, &file));
	TRY(eh_frame_read_bounds(file.elf, &functions));

	AUTO_POINTER(dwarf_cfi_end) Dwarf_CFI *frames = dwarf_getcfi_elf(file.elf);
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Frame *found;

	if (functions.count != 1 ||
	    dwarf_cfi_addrframe(frames, functions.items->start + address, &found) != 0)
		return NULL;
	frame = found;
	return copy_rules(debug, frame, abi, rules);
}

struct pmukit_error *frame_rules_at(struct debug_info *debug, const struct unwind_abi *abi,
                                    struct binary *binary, uint64_t address,
                                    const struct frame_rules **rules)
{
	uint64_t key[] = { (uint64_t)binary->id << 8 | abi->word_size, address };
	uint32_t id;

	TRY(vector_reserve(&debug->rules, debug->rules.count + 1));
	TRY(intern_add(&debug->rule_keys, key, sizeof(key), &id));
	if (id == debug->rules.count) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		TRY(vector_push(&debug->rules, NULL));
		if (binary->kind == BINARY_JIT)
			TRY(copy_jit_rules(debug, abi, binary, address, &debug->rules.items[id]));
		else
			TRY(find_frame(debug, binary, address, &frame));
		if (frame)
			TRY(copy_rules(debug, frame, abi, &debug->rules.items[id]));
	}
	*rules = debug->rules.items[id];
	return NULL;
}
