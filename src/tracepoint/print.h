/* A tracepoint's sample as the kernel's printf() would show it. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "output/json.h"
#include "profile/tasks.h"
#include "tracepoint/format.h"

/* Strings in the kernel's memory that fields point to. */
struct kernel_strings {
	struct intern_table addresses;
	struct string_vector strings; /* By address. */
};

struct trace_printer {
	struct trace_record record;
	struct text *line;
	size_t line_start;
	const struct kernel_strings *strings;
	struct symbol_store *symbols;
	const struct task_view *task;
};

/* Adds to `line`. What its format cannot print is shown as name=value for each field. */
void trace_print(struct trace_printer *printer, const struct trace_format *format);
void trace_add_field_value(struct trace_printer *printer, const struct trace_field *field);

/* json.c */
MUST_CHECK struct pmukit_error *trace_put_fields(struct json_writer *json, const char *key,
                                                 const struct trace_format *format,
                                                 const struct trace_record *record);

/* pointers.c. `form` is the letters after "%p", which say what it points to. */
bool trace_add_pointer(struct trace_printer *printer, const char *form, struct trace_value value);
/* `count` bytes as two digits each. */
void trace_add_hex(struct text *line, const uint8_t *bytes, size_t count, const char *separator);
void trace_add_prefixed_hex(struct text *line, uint64_t value);
