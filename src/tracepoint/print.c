#include "tracepoint/print.h"
#include "base/scan.h"
#include "output/padded.h"
#include <inttypes.h>
#include <stdio.h>

/* The kernel's own lines end at two pages. */
#define LONGEST_LINE 65536
#define WIDEST_COLUMN 1024

/* What lies between a percent sign and its letter. */
struct conversion {
	char flags[6];
	int width, precision; /* The precision is negative if there is none. */
	uint8_t size;
};

static bool is_full(const struct trace_printer *printer)
{
	return printer->line.length > LONGEST_LINE;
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

	for (const struct trace_node *entry = call->operands; entry && !is_full(printer);
	     entry = entry->next) {
		if (entry->operation != TRACE_ENTRY || !entry->operands->next)
			continue;

		struct trace_value key = entry->operands->value,
				   name = entry->operands->next->value;
		uint64_t bits = trace_number(key.number, value.type).number;

		if (key.kind != TRACE_NUMBER || name.kind != TRACE_BYTES ||
		    (of_flags ? !bits || (rest & bits) != bits : rest != bits))
			continue;
		if (has_name && separator.kind == TRACE_BYTES)
			add_text(&printer->line, separator);
		add_text(&printer->line, name);
		if (!of_flags)
			return;
		has_name = true;
		rest &= ~bits;
	}
	if (has_name && rest && separator.kind == TRACE_BYTES)
		add_text(&printer->line, separator);
	if (rest || !of_flags)
		text_printf(&printer->line, "0x%" PRIx64, rest & BITS(0, 8 * value.type.size - 1));
}

/* Words of 32 bits, from the highest. */
static void add_bitmask(struct trace_printer *printer, struct trace_value mask)
{
	size_t halves = printer->record.long_size / 4,
	       count = mask.number / printer->record.long_size * halves;

	mask.type = (struct trace_type){ printer->record.long_size, false };
	for (size_t i = count; i--;)
		text_printf(&printer->line, "%08" PRIx32 "%s",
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
		trace_add_hex(&printer->line, array.bytes, count.number,
		              call->operation == TRACE_HEX ? " " : "");
	for (size_t i = 0; call->operation == TRACE_ARRAY && i < count.number; i++)
		text_printf(&printer->line, "%s%" PRIu64, i ? " " : "",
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
		text_add_char(&printer->line, '?');
	else if (value.kind == TRACE_BYTES)
		add_text(&printer->line, value);
	else if (intern_find(&printer->strings->addresses, &value.number, sizeof(value.number),
	                     &id))
		text_add(&printer->line, printer->strings->strings.items[id]);
	else
		text_printf(&printer->line, "%" PRIx64, value.number);
	return true;
}

/* Of what was added from `start` on. */
static void fit_column(struct text *line, size_t start, const struct conversion *conversion)
{
	if (conversion->precision >= 0 && line->length - start > (size_t)conversion->precision)
		text_truncate(line, start + conversion->precision);

	size_t length = line->length - start;

	text_add_spaces(line, length, abs(conversion->width));

	size_t padding = line->length - start - length;

	if (padding && conversion->width > 0 && !strchr(conversion->flags, '-')) {
		memmove(line->data + start + padding, line->data + start, length);
		memset(line->data + start, ' ', padding);
	}
}

static void add_number(struct text *line, const struct conversion *conversion, char letter,
                       uint64_t bits)
{
	struct trace_type type = { conversion->size, letter == 'd' || letter == 'i' };
	char format[sizeof(conversion->flags) + sizeof("%*.*lld")];

	snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags, letter);
	text_printf(line, format, conversion->width, MIN(conversion->precision, WIDEST_COLUMN),
	            (long long)trace_number(bits, type).number);
}

/* Digits, or a star for the next argument. */
static int take_count(struct trace_printer *printer, const char **at,
                      const struct trace_node **argument, int most)
{
	int64_t count = 0;

	if (**at == '*' && *argument) {
		count = (int32_t)trace_evaluate(*argument, &printer->record).number;
		*argument = (*argument)->next;
		++*at;
	}
	for (; ascii_is_digit(**at); ++*at)
		count = MAX(MIN(count, most), 0) * 10 + (**at - '0');
	return (int)MAX(MIN(count, most), -most);
}

static struct conversion take_conversion(struct trace_printer *printer, const char **at,
                                         const struct trace_node **argument)
{
	struct conversion conversion = { .precision = -1, .size = 4 };

	for (size_t count = 0; **at && strchr("-+ #0", **at); ++*at)
		if (!strchr(conversion.flags, **at))
			conversion.flags[count++] = **at;
	conversion.width = take_count(printer, at, argument, WIDEST_COLUMN);
	if (**at == '.') {
		++*at;
		conversion.precision = take_count(printer, at, argument, LONGEST_LINE);
	}
	for (; **at && strchr("hlLzZt", **at); ++*at) {
		bool is_repeated = (*at)[-1] == **at;

		conversion.size = **at == 'h'                  ? 2 - is_repeated
		                  : **at == 'L' || is_repeated ? 8
		                                               : printer->record.long_size;
	}
	return conversion;
}

static bool add_conversion(struct trace_printer *printer, const char **at,
                           const struct trace_node **arguments)
{
	struct conversion conversion = take_conversion(printer, at, arguments);
	const struct trace_node *argument = *arguments;
	struct text *line = &printer->line;
	size_t start = line->length;
	char letter = *(*at)++;

	if (!letter || !argument)
		return false;
	*arguments = argument->next;
	if (letter == 's') {
		bool is_printed = add_string(printer, argument);

		fit_column(line, start, &conversion);
		return is_printed;
	}

	struct trace_value value = trace_evaluate(argument, &printer->record);

	if (letter == 'p')
		return trace_add_pointer(printer, at, value);
	if (value.kind == TRACE_BYTES || !strchr("diouxXc", letter))
		return false;
	if (value.kind == TRACE_UNKNOWN)
		text_add_char(line, '?');
	else if (letter != 'c')
		add_number(line, &conversion, letter, value.number);
	else if ((char)value.number)
		text_add_char(line, (char)value.number);
	return true;
}

static bool add_formatted(struct trace_printer *printer, const struct trace_node *print)
{
	const struct trace_node *arguments = print->next;

	for (const char *at = (const char *)print->value.bytes; *at && !is_full(printer);) {
		size_t plain = strcspn(at, "%");

		if (plain) {
			text_add_bytes(&printer->line, at, plain);
			at += plain;
		} else if (*++at == '%') {
			text_add_char(&printer->line, *at++);
		} else if (!add_conversion(printer, &at, &arguments)) {
			return false;
		}
	}
	return true;
}

static void add_field(struct trace_printer *printer, const struct trace_field *field)
{
	struct trace_value value = trace_field_value(field, &printer->record);
	struct text *line = &printer->line;

	text_separate(line, " ");
	text_printf(line, "%s=", field->name);
	if (value.kind != TRACE_BYTES)
		text_printf(line,
		            field->type.is_signed ? "%" PRId64
		            : field->size == 8    ? "%#" PRIx64
		                                  : "%" PRIu64,
		            value.number);
	else if (field->is_text)
		add_text(line, value);
	else
		trace_add_hex(line, value.bytes, value.number, ":");
}

void trace_print(struct trace_printer *printer, const struct trace_format *format)
{
	text_truncate(&printer->line, 0);
	if (!format->print || !add_formatted(printer, format->print)) {
		text_truncate(&printer->line, 0);
		for (size_t i = 0; i < format->field_count && !is_full(printer); i++)
			if (!skip_prefix(format->fields[i].name, "common_"))
				add_field(printer, &format->fields[i]);
	}
	if (is_full(printer)) {
		text_truncate(&printer->line, LONGEST_LINE);
		text_add(&printer->line, "[...]");
	}
}
