#include "recovery/x86_values.h"
#include <string.h>

/* Value 255 is never known, and stands for all that did not fit. */
#define OVERFLOW_VALUE (X86_MOST_VALUES - 1)

static x86_value add_node(struct x86_values *values, struct x86_node node)
{
	if (values->count == OVERFLOW_VALUE)
		return OVERFLOW_VALUE;
	values->nodes[values->count] = node;
	return (x86_value)values->count++;
}

static x86_value unknown(struct x86_values *values)
{
	return add_node(values, (struct x86_node){ .operation = X86_OPAQUE });
}

static x86_value constant(struct x86_values *values, uint64_t number)
{
	return add_node(values, (struct x86_node){ .is_constant = true, .constant = number });
}

static x86_value combine(struct x86_values *values, enum x86_operation operation, x86_value left,
                         x86_value right)
{
	return add_node(values,
	                (struct x86_node){ .operation = operation, .left = left, .right = right });
}

static x86_value zero_extend(struct x86_values *values, x86_value value, unsigned bits)
{
	return bits == 64 ? value
	                  : combine(values, X86_AND, value, constant(values, BIT(bits) - 1));
}

static x86_value sign_extend(struct x86_values *values, x86_value value, unsigned bits)
{
	if (bits == 64)
		return value;

	x86_value spare = constant(values, 64 - bits);

	return combine(values, X86_SHIFT_RIGHT_SIGNED,
	               combine(values, X86_SHIFT_LEFT, value, spare), spare);
}

static x86_value source_value(struct x86_values *values, const struct x86_source *source)
{
	if (source->kind == X86_REGISTER)
		return values->registers[source->number];
	return source->kind == X86_CONSTANT ? constant(values, source->constant) : unknown(values);
}

static x86_value address_value(struct x86_values *values, const struct x86_address *address)
{
	x86_value sum = constant(values, address->displacement);

	if (address->is_relative)
		sum = combine(values, X86_ADD, sum, X86_LOAD_BIAS);
	if (address->base != X86_NONE)
		sum = combine(values, X86_ADD, sum, values->registers[address->base]);
	if (address->index != X86_NONE) {
		x86_value index = values->registers[address->index];

		if (address->scale > 1)
			index = combine(values, X86_SHIFT_LEFT, index,
			                constant(values, __builtin_ctz(address->scale)));
		sum = combine(values, X86_ADD, sum, index);
	}
	return zero_extend(values, sum, address->is_32_bit ? 32 : 64);
}

static x86_value shift_value(struct x86_values *values, const struct x86_effect *effect)
{
	x86_value value = source_value(values, &effect->left);
	x86_value count = effect->right.kind == X86_CONSTANT
	                          ? constant(values, effect->right.constant & (effect->bits - 1))
	                          : zero_extend(values, source_value(values, &effect->right),
	                                        __builtin_ctz(effect->bits));

	if (effect->operation == X86_SHIFT_RIGHT)
		value = zero_extend(values, value, effect->bits);
	else if (effect->operation == X86_SHIFT_RIGHT_SIGNED)
		value = sign_extend(values, value, effect->bits);
	return combine(values, effect->operation, value, count);
}

static x86_value result_value(struct x86_values *values, const struct x86_instruction *instruction)
{
	const struct x86_effect *effect = &instruction->effect;

	if (effect->operation == X86_LOAD_ADDRESS)
		return address_value(values, &instruction->access.address);
	if (effect->operation >= X86_SHIFT_LEFT)
		return shift_value(values, effect);

	x86_value right = source_value(values, &effect->right);
	unsigned bits = effect->right.kind == X86_REGISTER ? effect->right.bits : 64;

	if (effect->operation == X86_MOVE)
		return bits < effect->bits ? zero_extend(values, right, bits) : right;
	if (effect->operation == X86_SIGN_EXTEND)
		return sign_extend(values, right, bits);

	x86_value left = source_value(values, &effect->left);

	if (effect->operation == X86_XOR && left == right && left != OVERFLOW_VALUE)
		return X86_ZERO;
	return combine(values, effect->operation, left, right);
}

void x86_values_start(struct x86_values *values)
{
	memset(values, 0, sizeof(*values));
	for (size_t i = 0; i < X86_REGISTERS; i++)
		values->registers[i] = unknown(values);
	values->nodes[unknown(values)].known_bits = 64; /* X86_LOAD_BIAS */
	constant(values, 0);                            /* X86_ZERO */
}

void x86_values_run(struct x86_values *values, const struct x86_instruction *instruction)
{
	const struct x86_effect *effect = &instruction->effect;
	unsigned lost = instruction->written;

	if (effect->operation != X86_OPAQUE) {
		values->registers[effect->target] =
			zero_extend(values, result_value(values, instruction), effect->bits);
		lost &= ~BIT(effect->target);
	}
	for (; lost; lost &= lost - 1)
		values->registers[__builtin_ctz(lost)] = unknown(values);
}

static unsigned bits_known_forwards(const struct x86_values *values, const struct x86_node *node)
{
	const struct x86_node *left = &values->nodes[node->left];
	const struct x86_node *right = &values->nodes[node->right];
	unsigned bits = MIN(left->known_bits, right->known_bits);

	if (bits == 64 || !bits)
		return bits;
	switch (node->operation) {
	case X86_AND:
		return right->is_constant && !(right->constant >> bits) ? 64 : bits;
	case X86_SHIFT_LEFT:
		return right->is_constant ? MIN(64, bits + right->constant) : 0;
	case X86_SHIFT_RIGHT:
	case X86_SHIFT_RIGHT_SIGNED:
		return right->is_constant && right->constant < bits ? bits - right->constant : 0;
	default:
		return bits;
	}
}

struct solver {
	struct x86_values *values;
	struct x86_deductions *deductions;
};

static struct pmukit_error *deduce(struct solver *solver, unsigned bits, struct x86_deduction how)
{
	struct x86_node *node = &solver->values->nodes[how.result];

	if (bits <= node->known_bits || how.result == OVERFLOW_VALUE)
		return NULL;
	node->known_bits = bits;
	return vector_push(solver->deductions, how);
}

static struct pmukit_error *undo_with(struct solver *solver, x86_value wanted,
                                      enum x86_operation operation, x86_value left, x86_value right)
{
	const struct x86_node *nodes = solver->values->nodes;

	return deduce(solver, MIN(nodes[left].known_bits, nodes[right].known_bits),
	              (struct x86_deduction){ operation, wanted, left, right, 0 });
}

static struct pmukit_error *undo(struct solver *solver, x86_value value)
{
	const struct x86_node *node = &solver->values->nodes[value];
	const struct x86_node *right = &solver->values->nodes[node->right];

	switch (node->operation) {
	case X86_ADD:
		TRY(undo_with(solver, node->left, X86_SUBTRACT, value, node->right));
		return undo_with(solver, node->right, X86_SUBTRACT, value, node->left);
	case X86_SUBTRACT:
		TRY(undo_with(solver, node->left, X86_ADD, value, node->right));
		return undo_with(solver, node->right, X86_SUBTRACT, node->left, value);
	case X86_XOR:
		TRY(undo_with(solver, node->left, X86_XOR, value, node->right));
		return undo_with(solver, node->right, X86_XOR, value, node->left);
	case X86_AND:
		if (!right->is_constant || right->constant == UINT64_MAX)
			return NULL;
		return deduce(solver, MIN(node->known_bits, __builtin_ctzll(~right->constant)),
		              (struct x86_deduction){ X86_OR, node->left, value, value, 0 });
	default:
		return NULL;
	}
}

static struct pmukit_error *redo(struct solver *solver, x86_value value)
{
	const struct x86_node *node = &solver->values->nodes[value];
	struct x86_deduction how = { node->operation, value, node->left, node->right,
		                     node->constant };

	if (node->operation == X86_OPAQUE)
		return deduce(solver, node->is_constant ? 64 : 0, how);
	return deduce(solver, bits_known_forwards(solver->values, node), how);
}

struct pmukit_error *x86_values_solve(struct x86_values *values, struct x86_deductions *deductions)
{
	struct solver solver = { values, deductions };
	size_t before;

	for (size_t i = 0; i < X86_REGISTERS; i++)
		if (values->registers[i] != OVERFLOW_VALUE)
			values->nodes[values->registers[i]].known_bits = 64;
	do {
		before = deductions->count;
		for (size_t value = 0; value < values->count; value++)
			TRY(redo(&solver, value));
		for (size_t value = values->count; value--;)
			TRY(undo(&solver, value));
	} while (deductions->count > before);
	return NULL;
}

void x86_deductions_prune(struct x86_deductions *deductions, x86_value first, x86_value second)
{
	bool needed[X86_MOST_VALUES] = { 0 };
	size_t kept = deductions->count;

	needed[first] = needed[second] = true;
	for (size_t i = deductions->count; i--;) {
		struct x86_deduction how = deductions->items[i];

		if (!needed[how.result])
			continue;
		needed[how.result] = false;
		if (how.operation != X86_OPAQUE)
			needed[how.left] = needed[how.right] = true;
		deductions->items[--kept] = how;
	}
	deductions->count -= kept;
	if (kept)
		memmove(deductions->items, deductions->items + kept,
		        deductions->count * sizeof(*deductions->items));
}

static uint64_t compute(enum x86_operation operation, uint64_t left, uint64_t right)
{
	switch (operation) {
	case X86_ADD:
		return left + right;
	case X86_SUBTRACT:
		return left - right;
	case X86_MULTIPLY:
		return left * right;
	case X86_AND:
		return left & right;
	case X86_OR:
		return left | right;
	case X86_XOR:
		return left ^ right;
	case X86_SHIFT_LEFT:
		return left << (right & 63);
	case X86_SHIFT_RIGHT:
		return left >> (right & 63);
	default:
		return (uint64_t)((int64_t)left >> (right & 63));
	}
}

void x86_deductions_compute(const struct x86_deductions *deductions,
                            uint64_t numbers[X86_MOST_VALUES])
{
	vector_for_each(how, deductions)
		numbers[how->result] =
			how->operation == X86_OPAQUE
				? how->constant
				: compute(how->operation, numbers[how->left], numbers[how->right]);
}
