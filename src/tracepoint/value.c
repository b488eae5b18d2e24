/* C's arithmetic, on the fields of one sample. */
#include "tracepoint/format.h"

static const struct trace_value unknown = { .kind = TRACE_UNKNOWN };
static const struct trace_type int_type = { 4, true };

struct trace_value trace_item(struct trace_value array, uint64_t index,
                              const struct trace_record *record)
{
	uint8_t size = array.type.size;

	if (array.kind != TRACE_BYTES || !size || index >= array.number / size)
		return unknown;
	return trace_load(array.bytes + index * size, array.type, record->swap);
}

static struct trace_value bytes_at(const struct trace_record *record, uint64_t start, uint64_t size,
                                   struct trace_type type)
{
	return start + size > record->size
	               ? unknown
	               : (struct trace_value){ TRACE_BYTES, type, size, record->bytes + start };
}

struct trace_value trace_field_value(const struct trace_field *field,
                                     const struct trace_record *record)
{
	struct trace_value whole = bytes_at(record, field->offset, field->size, field->type);

	if (whole.kind == TRACE_UNKNOWN)
		return unknown;
	if (!field->is_array)
		return trace_load(whole.bytes, field->type, record->swap);
	/* An array with no size is the rest of the record. */
	if (!field->is_dynamic)
		return field->size ? whole
		                   : bytes_at(record, field->offset, record->size - field->offset,
		                              field->type);
	whole.type = (struct trace_type){ 4, false };

	struct trace_value place = trace_item(whole, 0, record);
	uint64_t base = field->is_relative ? field->offset + field->size : 0;

	return place.kind == TRACE_UNKNOWN ? unknown
	                                   : bytes_at(record, base + (place.number & 0xffff),
	                                              place.number >> 16, field->type);
}

static struct trace_value divide(uint64_t a, uint64_t b, struct trace_type type,
                                 bool wants_remainder)
{
	if (!b)
		return unknown;
	if (!type.is_signed)
		return trace_number(wants_remainder ? a % b : a / b, type);
	/* The lowest number would overflow. */
	if (b == UINT64_MAX)
		return trace_number(wants_remainder ? 0 : -a, type);
	return trace_number(wants_remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b,
	                    type);
}

static struct trace_value shift(struct trace_value value, uint64_t count, bool to_left)
{
	if (count >= 64)
		return unknown;
	if (to_left)
		return trace_number(value.number << count, value.type);
	return trace_number(value.type.is_signed ? (uint64_t)((int64_t)value.number >> count)
	                                         : value.number >> count,
	                    value.type);
}

static struct trace_value combine(enum trace_operation operation, struct trace_value left,
                                  struct trace_value right)
{
	struct trace_type type = left.type.size > right.type.size ? left.type : right.type;

	if (left.kind != TRACE_NUMBER || right.kind != TRACE_NUMBER)
		return unknown;
	if (left.type.size == right.type.size)
		type.is_signed &= left.type.is_signed;

	uint64_t a = trace_number(left.number, type).number,
		 b = trace_number(right.number, type).number;
	int order = type.is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);

	switch (operation) {
	case TRACE_EITHER:
		return trace_number(a || b, int_type);
	case TRACE_BOTH:
		return trace_number(a && b, int_type);
	case TRACE_OR:
		return trace_number(a | b, type);
	case TRACE_XOR:
		return trace_number(a ^ b, type);
	case TRACE_AND:
		return trace_number(a & b, type);
	case TRACE_EQUAL:
	case TRACE_UNEQUAL:
		return trace_number((order == 0) == (operation == TRACE_EQUAL), int_type);
	case TRACE_BELOW:
	case TRACE_AT_LEAST:
		return trace_number((order < 0) == (operation == TRACE_BELOW), int_type);
	case TRACE_ABOVE:
	case TRACE_AT_MOST:
		return trace_number((order > 0) == (operation == TRACE_ABOVE), int_type);
	case TRACE_SHIFT_LEFT:
	case TRACE_SHIFT_RIGHT:
		return shift(left, right.number, operation == TRACE_SHIFT_LEFT);
	case TRACE_ADD:
		return trace_number(a + b, type);
	case TRACE_SUBTRACT:
		return trace_number(a - b, type);
	case TRACE_MULTIPLY:
		return trace_number(a * b, type);
	case TRACE_DIVIDE:
	case TRACE_REMAINDER:
		return divide(a, b, type, operation == TRACE_REMAINDER);
	default:
		return unknown;
	}
}

// NOLINTBEGIN(misc-no-recursion): the parser limits a tree's height.
const struct trace_node *trace_choose(const struct trace_node *node,
                                      const struct trace_record *record)
{
	while (node->operation == TRACE_CHOICE) {
		struct trace_value condition = trace_evaluate(node->operands, record);

		if (condition.kind == TRACE_UNKNOWN)
			return NULL;
		node = condition.kind == TRACE_BYTES || condition.number
		               ? node->operands->next
		               : node->operands->next->next;
	}
	return node;
}

struct trace_value trace_evaluate(const struct trace_node *node, const struct trace_record *record)
{
	node = trace_choose(node, record);
	if (!node || node->operation >= TRACE_FLAGS)
		return unknown;
	if (!node->operands)
		return node->field ? trace_field_value(node->field, record) : node->value;

	struct trace_value first = trace_evaluate(node->operands, record);
	struct trace_type type = node->value.type;

	if (node->operation == TRACE_LENGTH)
		return first.kind == TRACE_BYTES ? trace_number(first.number, int_type) : unknown;
	if (node->operation == TRACE_POINTER_CAST && first.kind == TRACE_BYTES)
		return (struct trace_value){ TRACE_BYTES, type, first.number, first.bytes };
	if (node->operation == TRACE_POINTER_CAST)
		type = (struct trace_type){ record->long_size, false };
	if (!node->operands->next)
		return first.kind == TRACE_NUMBER && type.size ? trace_number(first.number, type)
		                                               : first;

	struct trace_value second = trace_evaluate(node->operands->next, record);

	if (node->operation == TRACE_INDEX)
		return second.kind == TRACE_NUMBER ? trace_item(first, second.number, record)
		                                   : unknown;
	return combine(node->operation, first, second);
}
// NOLINTEND(misc-no-recursion)
