#include "tracepoint/print.h"
#include "output/padded.h"
#include <inttypes.h>

static bool is_full(const struct trace_printer *printer)
{
	return printer->line->length - printer->line_start > LONGEST_TRACE_LINE;
}

static void add_text(struct text *line, struct trace_value value)
{
	text_add_bytes(line, value.bytes, strnlen((const char *)value.bytes, value.number));
}

static void add_table_names(struct trace_printer *printer, const struct trace_node *call,
                            struct trace_value value)
{
	const struct trace_record *record = &printer->record;
	bool of_flags = call->operation == TRACE_FLAGS, has_name = false;
	struct trace_value separator =
		of_flags ? trace_evaluate(call->operands->next, record) : value;
	uint64_t rest = value.number;

	for (const struct trace_node *entry = call->operands;
	     entry && (rest || !of_flags) && !is_full(printer); entry = entry->next) {
		if (entry->operation != TRACE_ENTRY || !entry->operands->next)
			continue;

		struct trace_value key = entry->operands->value,
				   name = entry->operands->next->value;
		uint64_t bits = trace_number(key.number, value.type).number;

		if (key.kind != TRACE_NUMBER || name.kind != TRACE_BYTES ||
		    (of_flags ? !bits || (rest & bits) != bits : rest != bits))
			continue;
		if (has_name && separator.kind == TRACE_BYTES)
			add_text(printer->line, separator);
		add_text(printer->line, name);
		if (!of_flags)
			return;
		has_name = true;
		rest &= ~bits;
	}
	if (has_name && rest && separator.kind == TRACE_BYTES)
		add_text(printer->line, separator);
	if (rest || !of_flags)
		trace_add_prefixed_hex(printer->line, rest & BITS(0, 8 * value.type.size - 1));
}

/* Words of 32 bits, from the highest. */
static void add_bitmask(struct trace_printer *printer, struct trace_value mask)
{
	size_t halves = printer->record.long_size / 4,
	       count = mask.number / printer->record.long_size * halves;

	mask.type = (struct trace_type){ printer->record.long_size, false };
	for (size_t i = count; i--;)
		text_printf(printer->line, "%08" PRIx32 "%s",
		            (uint32_t)(trace_item(mask, i / halves, &printer->record).number >>
		                       i % halves * 32),
		            i ? "," : "");
}

static bool add_items(struct trace_printer *printer, const struct trace_node *call,
                      struct trace_value array)
{
	const struct trace_node *length = call->operands->next;
	struct trace_value count = trace_evaluate(length, &printer->record);
	uint64_t size = call->operation == TRACE_ARRAY
	                        ? trace_evaluate(length->next, &printer->record).number
	                        : 1;

	if (count.kind != TRACE_NUMBER || size > 8 || __builtin_popcountll(size) != 1)
		return false;
	count.number = MIN(count.number, array.number / size);
	array.type = (struct trace_type){ size, false };
	if (call->operation != TRACE_ARRAY)
		trace_add_hex(printer->line, array.bytes, count.number,
		              call->operation == TRACE_HEX ? " " : "");
	for (size_t i = 0; call->operation == TRACE_ARRAY && i < count.number; i++)
		text_printf(printer->line, "%s%" PRIu64, i ? " " : "",
		            trace_item(array, i, &printer->record).number);
	return true;
}

static bool add_call(struct trace_printer *printer, const struct trace_node *call)
{
	struct trace_value first = trace_evaluate(call->operands, &printer->record);
	bool has_table = call->operation == TRACE_FLAGS || call->operation == TRACE_SYMBOLIC;

	if (first.kind != (has_table ? TRACE_NUMBER : TRACE_BYTES) ||
	    call->operation == TRACE_ENTRY)
		return false;
	if (has_table)
		add_table_names(printer, call, first);
	else if (call->operation == TRACE_BITMASK)
		add_bitmask(printer, first);
	else
		return add_items(printer, call, first);
	return true;
}

static bool add_string(struct trace_printer *printer, const struct trace_node *argument)
{
	const struct trace_node *chosen = trace_choose(argument, &printer->record);

	if (chosen && chosen->operation >= TRACE_FLAGS)
		return add_call(printer, chosen);

	struct trace_value value = trace_evaluate(chosen ?: argument, &printer->record);
	uint32_t id;

	if (value.kind == TRACE_UNKNOWN)
		text_add_char(printer->line, '?');
	else if (value.kind == TRACE_BYTES)
		add_text(printer->line, value);
	else if (intern_find(&printer->strings->addresses, &value.number, sizeof(value.number),
	                     &id))
		text_add(printer->line, printer->strings->strings.items[id]);
	else
		text_add_hex(printer->line, value.number, 0, ' ');
	return true;
}

static int count_of(const struct trace_printer *printer, struct trace_count count, int most)
{
	if (!count.argument)
		return count.fixed;

	int32_t given = (int32_t)trace_evaluate(count.argument, &printer->record).number;

	return MAX(MIN(given, most), -most);
}

/* Of what was added from `start` on. */
static void fit_column(struct trace_printer *printer, size_t start, const struct trace_step *step)
{
	int width = count_of(printer, step->width, WIDEST_TRACE_COLUMN);
	int precision = count_of(printer, step->precision, LONGEST_TRACE_LINE);
	struct text *line = printer->line;

	if (precision >= 0)
		text_truncate(line, start + precision);

	size_t length = line->length - start;

	text_add_spaces(line, length, abs(width));

	size_t padding = line->length - start - length;

	if (padding && width > 0 && !step->is_left_aligned) {
		memmove(line->data + start + padding, line->data + start, length);
		memset(line->data + start, ' ', padding);
	}
}

static void add_number(struct trace_printer *printer, const struct trace_step *step, uint64_t bits)
{
	uint64_t number = trace_number(bits, step->type).number;
	bool is_negative = step->type.is_signed && (int64_t)number < 0;
	struct text *line = printer->line;

	if (!step->skips_printf || (is_negative && step->padding == '0')) {
		text_printf(line, step->form, count_of(printer, step->width, WIDEST_TRACE_COLUMN),
		            MIN(count_of(printer, step->precision, LONGEST_TRACE_LINE),
		                WIDEST_TRACE_COLUMN),
		            (long long)number);
	} else if (step->letter == 'x') {
		if (step->has_prefix && number)
			text_add(line, "0x");
		text_add_hex(line, number, step->width.fixed, step->padding);
	} else if (is_negative) {
		text_add_signed(line, (int64_t)number, step->width.fixed);
	} else {
		text_add_decimal(line, number, step->width.fixed, step->padding);
	}
}

static inline struct trace_value evaluate(const struct trace_node *node,
                                          const struct trace_record *record)
{
	const struct trace_field *field = node->field;

	/* Most arguments are plain numbers. */
	if (field && !field->is_array && (uint64_t)field->offset + field->size <= record->size)
		return trace_load(record->bytes + field->offset, field->type, record->swap);
	return trace_evaluate(node, record);
}

static bool add_conversion(struct trace_printer *printer, const struct trace_step *step)
{
	struct text *line = printer->line;

	if (step->letter == 's') {
		size_t start = line->length;
		bool is_printed = add_string(printer, step->argument);

		fit_column(printer, start, step);
		return is_printed;
	}

	struct trace_value value = evaluate(step->argument, &printer->record);

	if (step->letter == 'p')
		return trace_add_pointer(printer, step->form, value);
	if (value.kind == TRACE_BYTES)
		return false;
	if (value.kind == TRACE_UNKNOWN)
		text_add_char(line, '?');
	else if (step->letter != 'c')
		add_number(printer, step, value.number);
	else if ((char)value.number)
		text_add_char(line, (char)value.number);
	return true;
}

static bool add_formatted(struct trace_printer *printer, const struct trace_format *format)
{
	for (size_t i = 0; i < format->step_count && !is_full(printer); i++) {
		const struct trace_step *step = &format->steps[i];

		text_add_bytes(printer->line, step->text, step->text_length);
		if (step->letter && !add_conversion(printer, step))
			return false;
	}
	return true;
}

void trace_add_field_value(struct trace_printer *printer, const struct trace_field *field)
{
	struct trace_value value = trace_field_value(field, &printer->record);
	struct text *line = printer->line;

	if (value.kind != TRACE_BYTES && field->type.is_signed)
		text_add_signed(line, (int64_t)value.number, 0);
	else if (value.kind != TRACE_BYTES && field->size == 8 && value.number)
		trace_add_prefixed_hex(line, value.number);
	else if (value.kind != TRACE_BYTES)
		text_add_decimal(line, value.number, 0, ' ');
	else if (field->is_text)
		add_text(line, value);
	else
		trace_add_hex(line, value.bytes, value.number, ":");
}

static void add_field(struct trace_printer *printer, const struct trace_field *field)
{
	struct text *line = printer->line;

	text_add(line, line->length > printer->line_start ? " " : "");
	text_add(line, field->name);
	text_add_char(line, '=');
	trace_add_field_value(printer, field);
}

void trace_print(struct trace_printer *printer, const struct trace_format *format)
{
	printer->line_start = printer->line->length;
	if (!format->steps || !add_formatted(printer, format)) {
		text_truncate(printer->line, printer->line_start);
		for (size_t i = 0; i < format->field_count && !is_full(printer); i++)
			if (!format->fields[i].is_common)
				add_field(printer, &format->fields[i]);
	}
	if (is_full(printer)) {
		text_truncate(printer->line, printer->line_start + LONGEST_TRACE_LINE);
		text_add(printer->line, "[...]");
	}
}
