#include "symbol/unwind_state.h"

#define MOST_STEPS 1000 /* A branch may loop. */
#define BRANCH_SIZE 3

struct evaluation {
	const struct unwind_state *state;
	uint64_t frame_address;
	unsigned unused_bits; /* Of each value, in a 32-bit task. */
	size_t depth;
	uint64_t values[32];
};

static bool push(struct evaluation *run, uint64_t value)
{
	if (run->depth == ARRAY_SIZE(run->values))
		return false;
	run->values[run->depth++] = value & UINT64_MAX >> run->unused_bits;
	return true;
}

static bool pop(struct evaluation *run, uint64_t *value)
{
	if (!run->depth)
		return false;
	*value = run->values[--run->depth];
	return true;
}

static bool pick(struct evaluation *run, uint64_t index)
{
	return index < run->depth && push(run, run->values[run->depth - 1 - index]);
}

static bool push_register(struct evaluation *run, uint64_t dwarf_number, uint64_t offset)
{
	uint64_t value;

	return unwind_register(run->state, unwind_abi_register(run->state->abi, dwarf_number),
	                       &value) &&
	       push(run, value + offset);
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return (int64_t)(value << run->unused_bits) >> run->unused_bits;
}

static bool apply_binary(struct evaluation *run, uint8_t operation)
{
	uint64_t a, b;

	if (!pop(run, &b) || !pop(run, &a))
		return false;
	switch (operation) {
	case DW_OP_swap:
		return push(run, b) && push(run, a);
	case DW_OP_plus:
		return push(run, a + b);
	case DW_OP_minus:
		return push(run, a - b);
	case DW_OP_mul:
		return push(run, a * b);
	case DW_OP_and:
		return push(run, a & b);
	case DW_OP_or:
		return push(run, a | b);
	case DW_OP_xor:
		return push(run, a ^ b);
	case DW_OP_shl:
		return push(run, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(run, b < 64 ? a >> b : 0);
	case DW_OP_shra:
		return push(run, (uint64_t)(as_signed(run, a) >> MIN(b, 63)));
	case DW_OP_eq:
		return push(run, a == b);
	case DW_OP_ne:
		return push(run, a != b);
	case DW_OP_lt:
		return push(run, as_signed(run, a) < as_signed(run, b));
	case DW_OP_le:
		return push(run, as_signed(run, a) <= as_signed(run, b));
	case DW_OP_gt:
		return push(run, as_signed(run, a) > as_signed(run, b));
	case DW_OP_ge:
		return push(run, as_signed(run, a) >= as_signed(run, b));
	default:
		return false;
	}
}

static bool apply(struct evaluation *run, const Dwarf_Op *operation)
{
	uint64_t value;

	switch (operation->atom) {
	case DW_OP_call_frame_cfa:
		return push(run, run->frame_address);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(run, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(run, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(run, operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_register(run, operation->number, operation->number2);
	case DW_OP_regx:
		return push_register(run, operation->number, 0);
	case DW_OP_plus_uconst:
		return pop(run, &value) && push(run, value + operation->number);
	case DW_OP_neg:
		return pop(run, &value) && push(run, -value);
	case DW_OP_not:
		return pop(run, &value) && push(run, ~value);
	case DW_OP_deref:
		return pop(run, &value) && unwind_read_word(run->state, value, &value) &&
		       push(run, value);
	case DW_OP_drop:
		return pop(run, &value);
	case DW_OP_dup:
		return pick(run, 0);
	case DW_OP_over:
		return pick(run, 1);
	case DW_OP_pick:
		return pick(run, operation->number);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	default:
		return apply_binary(run, operation->atom);
	}
}

/* Branches count bytes. One that leads past every operation ends the expression. */
static size_t branch_target(struct expression expression, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
	size_t index = 0;

	while (index < expression.count && expression.operations[index].offset != offset)
		index++;
	return index;
}

bool expression_run(const struct unwind_state *state, struct expression expression,
                    uint64_t frame_address, uint64_t *result)
{
	struct evaluation run;

	/* No initialiser: clearing the values would cost more than most expressions do. */
	run.state = state;
	run.frame_address = frame_address;
	run.unused_bits = 64 - 8U * state->abi->word_size;
	run.depth = 0;
	for (size_t next = 0, steps = 0; next < expression.count; steps++) {
		const Dwarf_Op *operation = &expression.operations[next++];
		uint64_t is_taken = operation->atom == DW_OP_skip;

		if (steps == MOST_STEPS)
			return false;
		if (operation->atom == DW_OP_bra ? !pop(&run, &is_taken)
		                                 : !is_taken && !apply(&run, operation))
			return false;
		if (is_taken)
			next = branch_target(expression, operation);
	}
	return pop(&run, result);
}
