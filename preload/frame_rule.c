/*
 * The unwinders that libraries offer take a microsecond a frame and keep no rules, so the few
 * instructions that compilers use for ordinary frames are run here.
 */
#include "frame_rule.h"

#ifdef __x86_64__
#include "base/cursor.h"
#include <dwarf.h>

#define FRAME_POINTER 6
#define STACK_POINTER 7
#define RETURN_ADDRESS 16
#define MOST_REMEMBERED 4

/* libgcc's look-up, which no header declares. */
struct eh_bases {
	void *text, *data, *function;
};

const void *find_fde(void *address, struct eh_bases *bases) __asm__("_Unwind_Find_FDE");

struct frame_state {
	uint64_t base, frame_size, saved_frame_pointer;
	bool is_lost;
};

struct frame_program {
	uintptr_t at, until;
	struct frame_state now, initial, remembered[MOST_REMEMBERED];
	size_t depth;
};

static uint8_t read_byte(struct cursor *cursor)
{
	const uint8_t *byte = cursor_take(cursor, 1);

	return byte ? *byte : 0;
}

static uint64_t read_number(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
		byte = read_byte(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}

static struct cursor entry_at(const uint8_t *start)
{
	uint32_t length;

	memcpy(&length, start, sizeof(length));
	return cursor_over(start + sizeof(length), length == UINT32_MAX ? 0 : length, false);
}

static size_t pointer_size(uint8_t encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : (encoding & 7) == DW_EH_PE_udata2 ? 2 : 8;
}

/* Leaves the cursor at its instructions, and returns the size of an FDE's addresses, or 0. */
static size_t read_cie(struct cursor *cie)
{
	cursor_take(cie, sizeof(uint32_t) + 1);

	const char *letters = cursor_string(cie);
	size_t size = sizeof(uint64_t);

	/* Code in steps of 1 and data in steps of -8, as the ABI's compilers all write them. */
	if (!letters || *letters != 'z' || read_number(cie) != 1 || read_byte(cie) != 0x78 ||
	    read_byte(cie) != RETURN_ADDRESS)
		return 0;

	uint64_t length = read_number(cie);
	struct cursor data = cursor_over(cie->at, MIN(length, cursor_left(cie)), false);

	cursor_take(cie, length);
	while (*++letters) {
		if (*letters != 'R' && *letters != 'P' && *letters != 'L')
			return 0;

		uint8_t encoding = read_byte(&data);

		if (*letters == 'R')
			size = pointer_size(encoding);
		if (*letters == 'P')
			cursor_take(&data, pointer_size(encoding));
	}
	return size;
}

/* `slot` is in words below the caller's stack pointer. 0 means that the register is unchanged. */
static void save_register(struct frame_state *state, uint64_t number, uint64_t slot)
{
	if (number == FRAME_POINTER)
		state->saved_frame_pointer = slot * sizeof(uint64_t);
	if (number == RETURN_ADDRESS)
		state->is_lost = slot != 1;
}

static bool run_extended(struct frame_program *program, uint8_t operation, struct cursor *code)
{
	struct frame_state *now = &program->now;
	uint64_t number;

	switch (operation) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		program->at += operation == DW_CFA_advance_loc1   ? read_byte(code)
		               : operation == DW_CFA_advance_loc2 ? cursor_u16(code)
		                                                  : cursor_u32(code);
		return true;
	case DW_CFA_def_cfa:
		now->base = read_number(code);
		__attribute__((fallthrough));
	case DW_CFA_def_cfa_offset:
		now->frame_size = read_number(code);
		return true;
	case DW_CFA_def_cfa_register:
		now->base = read_number(code);
		return true;
	case DW_CFA_same_value:
		save_register(now, read_number(code), 0);
		return true;
	case DW_CFA_offset_extended:
		number = read_number(code);
		save_register(now, number, read_number(code));
		return true;
	case DW_CFA_GNU_args_size:
		read_number(code);
		return true;
	case DW_CFA_remember_state:
		if (program->depth == MOST_REMEMBERED)
			return false;
		program->remembered[program->depth++] = *now;
		return true;
	case DW_CFA_restore_state:
		if (!program->depth)
			return false;
		*now = program->remembered[--program->depth];
		return true;
	default:
		return false;
	}
}

static bool run(struct frame_program *program, struct cursor *code)
{
	while (cursor_left(code) && program->at < program->until) {
		uint8_t operation = read_byte(code), high = operation & 0xc0,
			low = operation & 0x3f;

		if (high == DW_CFA_advance_loc)
			program->at += low;
		else if (high == DW_CFA_offset)
			save_register(&program->now, low, read_number(code));
		else if (high == DW_CFA_restore)
			save_register(&program->now, low,
			              low == RETURN_ADDRESS
			                      ? 1
			                      : program->initial.saved_frame_pointer / 8);
		else if (!run_extended(program, operation, code))
			return false;
	}
	return !code->overran;
}

bool frame_rule_find(uintptr_t return_address, struct frame_rule *rule)
{
	struct eh_bases bases;
	const uint8_t *start = find_fde((void *)(return_address - 1), &bases);

	if (!start)
		return false;

	struct frame_program program = { (uintptr_t)bases.function, return_address,
		                         .now.is_lost = true };
	struct cursor fde = entry_at(start);
	uint32_t distance = cursor_u32(&fde);

	if (fde.overran)
		return false;

	struct cursor cie = entry_at(start + sizeof(distance) - distance);
	size_t address_size = read_cie(&cie);

	if (!address_size || !run(&program, &cie))
		return false;
	program.initial = program.now;
	cursor_take(&fde, 2 * address_size);
	cursor_take(&fde, read_number(&fde));
	if (!run(&program, &fde) || program.now.is_lost)
		return false;
	*rule = (struct frame_rule){ program.now.frame_size, program.now.base == FRAME_POINTER,
		                     program.now.saved_frame_pointer };
	return program.now.base == FRAME_POINTER || program.now.base == STACK_POINTER;
}
#else
bool frame_rule_find(uintptr_t return_address, struct frame_rule *rule)
{
	(void)return_address, (void)rule;
	return false;
}
#endif
