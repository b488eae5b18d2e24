#include "symbol/unwind_rules.h"
#include "symbol/dwarf_state.h"
#include <dwarf.h>

#define SHORT_RULE_SIZE 3 /* What dwarf_frame_register() wants room for. */

/* Each address has its own copy of its expressions. */
#define LONGEST_EXPRESSION 256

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
		TRY(binary_debug_open_dwarf(debug, state));
		if (dwarf_cfi_addrframe(dwarf_getcfi(state->own.dwarf), address, &found) != 0)
			return NULL;
	}
	*frame = found;
	return NULL;
}

static struct pmukit_error *copy_expression(struct arena *arena, const Dwarf_Op *operations,
                                            size_t count, struct expression *copy)
{
	static const Dwarf_Op never_computed = { .atom = DW_OP_drop };

	if (count > LONGEST_EXPRESSION) {
		*copy = (struct expression){ &never_computed, 1 };
		return NULL;
	}
	*copy = (struct expression){ NULL, count };
	if (count)
		TRY_ALLOC(copy->operations =
		                  arena_copy(arena, operations, count * sizeof(*operations)));
	return NULL;
}

static struct pmukit_error *copy_rule(struct arena *arena, Dwarf_Frame *frame, int dwarf_number,
                                      struct expression *place, bool *is_undefined)
{
	Dwarf_Op room[SHORT_RULE_SIZE], *operations = NULL;
	size_t count = 0;

	if (dwarf_frame_register(frame, dwarf_number, room, &operations, &count) != 0)
		count = 0;
	*is_undefined = !count && operations;
	return copy_expression(arena, operations, count, place);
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
			TRY(copy_rule(arena, frame, run->dwarf + i, &rule->place, &is_undefined));
			*count += rule->place.count > 0;
		}
	}
	return NULL;
}

static struct pmukit_error *copy_rules(struct arena *arena, Dwarf_Frame *frame,
                                       const struct unwind_abi *abi,
                                       const struct frame_rules **result)
{
	struct register_rule saved[REGISTER_LIMIT];
	struct frame_rules head = { 0 }, *rules;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &head.is_signal_frame);
	Dwarf_Op *operations;
	size_t count;

	if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0)
		return NULL;
	head.return_register = unwind_abi_register(abi, (uint64_t)return_column);
	TRY(copy_expression(arena, operations, count, &head.frame_address));
	TRY(copy_rule(arena, frame, return_column, &head.return_address, &head.is_outermost));
	TRY(copy_saved_registers(arena, frame, abi, saved, &head.saved_count));

	size_t saved_size = head.saved_count * sizeof(*saved);

	TRY_ALLOC(rules = arena_alloc(arena, 1, sizeof(head) + saved_size));
	*rules = head;
	memcpy(rules->saved, saved, saved_size);
	*result = rules;
	return NULL;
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
		TRY(find_frame(debug, binary, address, &frame));

		if (frame)
			TRY(copy_rules(&debug->arena, frame, abi, &debug->rules.items[id]));
	}
	*rules = debug->rules.items[id];
	return NULL;
}
