/* A tracepoint's fields as values, whatever its format string makes of them. */
#include "tracepoint/print.h"

/* Most JSON readers lose bits beyond 53. */
#define LARGEST_EXACT_NUMBER ((int64_t)BIT(53))

static void put_number(struct json_writer *json, const char *key, struct trace_value value)
{
	int64_t number = (int64_t)value.number;

	if (number <= LARGEST_EXACT_NUMBER &&
	    number >= (value.type.is_signed ? -LARGEST_EXACT_NUMBER : 0))
		json_put_int(json, key, number);
	else
		json_put_hex(json, key, value.number);
}

static struct pmukit_error *put_field(struct json_writer *json, const struct trace_field *field,
                                      const struct trace_record *record)
{
	struct trace_value value = trace_field_value(field, record);

	if (value.kind != TRACE_BYTES) {
		put_number(json, field->name, value);
	} else if (field->is_text) {
		AUTO_FREE char *text = strndup((const char *)value.bytes, value.number);

		TRY_ALLOC(text);
		json_put_string(json, field->name, text);
	} else {
		json_begin_array(json, field->name);
		for (size_t i = 0; i < value.number / value.type.size; i++)
			put_number(json, NULL, trace_item(value, i, record));
		json_end_array(json);
	}
	return NULL;
}

struct pmukit_error *trace_put_fields(struct json_writer *json, const char *key,
                                      const struct trace_format *format,
                                      const struct trace_record *record)
{
	json_begin_object(json, key);
	for (size_t i = 0; i < format->field_count; i++)
		if (!format->fields[i].is_common)
			TRY(put_field(json, &format->fields[i], record));
	json_end_object(json);
	return NULL;
}
