/* A tracepoint's sample as the kernel's printf() would show it. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "profile/tasks.h"
#include "tracepoint/format.h"

/* Strings in the kernel's memory that fields point to. */
struct kernel_strings {
	struct intern_table addresses;
	struct string_vector strings; /* By address. */
};

struct trace_printer {
	struct trace_record record;
	struct text line;
	const struct kernel_strings *strings;
	struct symbol_store *symbols;
	const struct task_view *task;
};

/* Replaces `line`. What its format cannot print is shown as name=value for each field. */
void trace_print(struct trace_printer *printer, const struct trace_format *format);

/* pointers.c. `*at` follows "%p", and is moved past the letters that say what it points to.
 */
bool trace_add_pointer(struct trace_printer *printer, const char **at, struct trace_value value);
/* `count` bytes as two digits each. */
void trace_add_hex(struct text *line, const uint8_t *bytes, size_t count, const char *separator);
