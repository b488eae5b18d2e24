#include "tracepoint/format.h"
#include "base/scan.h"
#include <string.h>

#define MOST_FIELDS 512
#define PRINT_LABEL "\nprint fmt:"
#define LONG 0 /* For a size: that of the recorded kernel. */

struct trace_type trace_type_named(const char *words, size_t length, uint8_t long_size)
{
	static const struct {
		const char *name;
		struct trace_type type;
	} types[] = {
		{ "char", { 1, true } },       { "short", { 2, true } },
		{ "int", { 4, true } },        { "long", { LONG, true } },
		{ "s8", { 1, true } },         { "s16", { 2, true } },
		{ "s32", { 4, true } },        { "s64", { 8, true } },
		{ "u8", { 1, false } },        { "u16", { 2, false } },
		{ "u32", { 4, false } },       { "u64", { 8, false } },
		{ "uint8_t", { 1, false } },   { "uint16_t", { 2, false } },
		{ "uint32_t", { 4, false } },  { "uint64_t", { 8, false } },
		{ "size_t", { LONG, false } }, { "ssize_t", { LONG, true } },
		{ "gfp_t", { 4, false } },     { "loff_t", { 8, true } },
	};
	struct trace_type found = { 0 };
	bool is_unsigned = false;
	unsigned longs = 0;

	for (size_t at = 0, size; at < length; at += size + 1) {
		at += strspn(words + at, "_");
		size = strcspn(words + at, " *[)");
		is_unsigned |= size == strlen("unsigned") && skip_prefix(words + at, "unsigned");
		longs += size == strlen("long") && skip_prefix(words + at, "long");
		array_for_each(known, types)
			if (!found.size && strlen(known->name) == size &&
			    skip_prefix(words + at, known->name))
				found = (struct trace_type){ known->type.size ?: long_size,
					                     known->type.is_signed };
	}
	return (struct trace_type){ longs > 1 ? 8 : found.size ?: 4 * is_unsigned, found.is_signed && !is_unsigned };
}

static uint32_t number_after(const char *line, const char *label)
{
	const char *found = strstr(line, label);
	unsigned long long number = found ? strtoull(found + strlen(label), NULL, 10) : 0;

	return MIN(number, UINT32_MAX);
}

static bool is_number_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* "char comm[16];	offset:8;	size:16;	signed:0;" */
static struct trace_field parse_field(char *line, uint8_t long_size)
{
	struct trace_field field = { .offset = number_after(line, "offset:"),
		                     .size = number_after(line, "size:"),
		                     .is_relative = skip_prefix(line, "__rel_loc") };
	bool is_signed = number_after(line, "signed:");
	char *end = strchrnul(line, ';');
	uint64_t count = 1;

	*end = '\0';
	field.is_dynamic = field.is_relative || skip_prefix(line, "__data_loc");
	if (end > line && end[-1] == ']' && strchr(line, '[')) {
		*(end = strchr(line, '[')) = '\0';
		count = strtoull(end + 1, NULL, 10);
		field.is_array = true;
	}
	while (end > line && end[-1] != ' ' && end[-1] != '*')
		end--;
	field.name = end;
	field.is_common = skip_prefix(field.name, "common_");
	field.is_array |= field.is_dynamic || !is_number_size(field.size);

	uint64_t size = count && !field.is_dynamic ? field.size / count : 0;

	if (!is_number_size(size))
		size = trace_type_named(line, end - line, long_size).size ?: 1;
	field.type = (struct trace_type){ size, is_signed };
	field.is_text =
		field.is_array && size == 1 && memmem(line, end - line, "char", strlen("char"));
	return field;
}

struct pmukit_error *trace_format_parse(struct trace_format *format, char *text, uint8_t long_size,
                                        struct arena *arena)
{
	AUTO_VECTOR VECTOR(struct trace_field) fields = { 0 };
	char *print = strstr(text, PRINT_LABEL);
	const struct trace_node *list = NULL;

	if (print)
		*print = '\0';
	for (char *line; (line = strsep(&text, "\n"));) {
		char *declaration = (char *)skip_prefix(trim(line), "field:");

		if (declaration && fields.count == MOST_FIELDS)
			return error_new(PMUKIT_LIMIT,
			                 "a tracepoint is past the limit of %d fields",
			                 MOST_FIELDS);
		if (declaration)
			TRY(vector_push(&fields, parse_field(trim(declaration), long_size)));
	}
	TRY_ALLOC(format->fields =
	                  arena_copy(arena, fields.items, fields.count * sizeof(*fields.items)));
	format->field_count = fields.count;
	vector_for_each(field, &fields) {
		format->least_size = MAX(format->least_size, (uint64_t)field->offset + field->size);
		format->has_dynamic_fields |= field->is_dynamic;
	}
	if (print)
		TRY(trace_parse_print(format, print + strlen(PRINT_LABEL), long_size, arena,
		                      &list));
	return list ? trace_compile(format, list, long_size, arena) : NULL;
}
