#include "tracepoint/tracepoints.h"
#include "base/cursor.h"
#include "base/scan.h"
#include "tracepoint/print.h"

#define TRACING_MAGIC "\027\010\104tracing"
#define ID_LABEL "\nID:"
#define LONGEST_FORMAT (256 << 10)

struct tracepoint {
	char *text; /* NULL once it is parsed. */
	struct trace_format format;
};

struct tracepoints {
	const char *path;
	struct intern_table ids;
	VECTOR(struct tracepoint) known; /* By interned id. */
	struct kernel_strings strings;
	struct trace_printer printer;
	struct arena arena;
};

/* An empty one if the cursor overruns. */
static char *take_text(struct tracepoints *tracepoints, struct cursor *cursor, uint64_t size)
{
	const char *bytes = cursor_take(cursor, size);

	return arena_substring(&tracepoints->arena, bytes ?: "", bytes ? size : 0);
}

static struct pmukit_error *read_formats(struct tracepoints *tracepoints, struct cursor *cursor)
{
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		char *text = take_text(tracepoints, cursor, cursor_u64(cursor));
		uint32_t index;

		TRY_ALLOC(text);

		const char *label = strstr(text, ID_LABEL);

		if (!label)
			continue;

		uint64_t id = strtoull(label + strlen(ID_LABEL), NULL, 10);

		TRY(intern_add(&tracepoints->ids, &id, sizeof(id), &index));
		if (index == tracepoints->known.count)
			TRY(vector_push(&tracepoints->known, (struct tracepoint){ .text = text }));
	}
	return NULL;
}

/* Lines such as: 0xffffffff82825f24 : "thaw_processes" */
static struct pmukit_error *read_kernel_strings(struct tracepoints *tracepoints,
                                                struct cursor *cursor)
{
	struct kernel_strings *strings = &tracepoints->strings;
	char *text = take_text(tracepoints, cursor, cursor_u32(cursor));

	TRY_ALLOC(text);
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address = strtoull(line, NULL, 16);
		char *first = strchr(line, '"'), *last = strrchr(line, '"');
		uint32_t index;

		if (first == last)
			continue;
		*last = '\0';
		if (has_suffix(first, "\\n"))
			last[-2] = '\0';
		TRY(intern_add(&strings->addresses, &address, sizeof(address), &index));
		if (index == strings->strings.count)
			TRY(vector_push(&strings->strings, first + 1));
	}
	return NULL;
}

static struct pmukit_error *read_tracing_data(struct tracepoints *tracepoints,
                                              const struct recording_header *header)
{
	size_t size = header->tracing_data_size;

	if (size < strlen(TRACING_MAGIC) ||
	    memcmp(header->tracing_data, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return error_new(PMUKIT_INVALID,
		                 "%s has no tracepoint formats; -F -trace prints the other fields",
		                 header->path);

	struct cursor cursor = cursor_over(header->tracing_data, size, false);

	cursor_string(&cursor); /* The magic and the version. */

	/* Whether it is big-endian, the size of a long, and that of a page. */
	const uint8_t *machine = cursor_take(&cursor, 6);

	cursor.swap = machine && (machine[0] != 0) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	tracepoints->printer.record =
		(struct trace_record){ .swap = cursor.swap,
		                       .long_size = machine && machine[1] == 4 ? 4 : 8 };
	/* header_page and header_event, which describe ftrace's own buffers. */
	for (int i = 0; i < 2; i++) {
		cursor_string(&cursor);
		cursor_take(&cursor, cursor_u64(&cursor));
	}
	TRY(read_formats(tracepoints, &cursor)); /* Those of ftrace itself. */
	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overran; left--) {
		cursor_string(&cursor); /* The subsystem. */
		TRY(read_formats(tracepoints, &cursor));
	}
	cursor_take(&cursor, cursor_u32(&cursor)); /* Once a copy of kallsyms. */
	TRY(read_kernel_strings(tracepoints, &cursor));
	if (cursor.overran)
		return error_new(
			PMUKIT_INVALID,
			"%s: the tracepoint formats are damaged; -F -trace prints the other fields",
			header->path);
	return NULL;
}

struct pmukit_error *tracepoints_create(struct analysis *analysis, struct tracepoints **tracepoints)
{
	struct tracepoints *made = *tracepoints = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->path = analysis->header->path;
	made->printer.symbols = analysis->symbols;
	made->printer.strings = &made->strings;
	return read_tracing_data(made, analysis->header);
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	intern_table_free(&tracepoints->ids);
	vector_free(&tracepoints->known);
	intern_table_free(&tracepoints->strings.addresses);
	vector_free(&tracepoints->strings.strings);
	arena_free(&tracepoints->arena);
	free(tracepoints);
}

static struct pmukit_error *parse(struct tracepoints *tracepoints, struct tracepoint *tracepoint)
{
	if (strlen(tracepoint->text) > LONGEST_FORMAT)
		return error_new(PMUKIT_LIMIT, "a tracepoint's format is past the limit of %d KiB",
		                 LONGEST_FORMAT >> 10);
	return trace_format_parse(&tracepoint->format, TAKE(tracepoint->text),
	                          tracepoints->printer.record.long_size, &tracepoints->arena);
}

/* The first field is the tracepoint's id. */
static bool fits(const struct trace_format *format, const struct trace_record *record, uint64_t id)
{
	if (!format->field_count || record->size < format->least_size ||
	    trace_field_value(format->fields, record).number != id)
		return false;
	for (size_t i = 0; format->has_dynamic_fields && i < format->field_count; i++)
		if (format->fields[i].is_dynamic &&
		    trace_field_value(&format->fields[i], record).kind == TRACE_UNKNOWN)
			return false;
	return true;
}

struct pmukit_error *tracepoints_format(struct tracepoints *tracepoints,
                                        const struct recorded_event *event,
                                        const struct trace_format **format)
{
	uint64_t id = event->attr.config;
	uint32_t index;

	*format = NULL;
	if (!intern_find(&tracepoints->ids, &id, sizeof(id), &index))
		return NULL;

	struct tracepoint *tracepoint = &tracepoints->known.items[index];
	struct pmukit_error *error = tracepoint->text ? parse(tracepoints, tracepoint) : NULL;

	if (error)
		return error_wrap(error, "%s: cannot print a trace (-F -trace leaves it out)",
		                  tracepoints->path);
	*format = &tracepoint->format;
	return NULL;
}

static struct pmukit_error *take_sample(struct tracepoints *tracepoints,
                                        const struct sample *sample,
                                        const struct trace_format **format)
{
	tracepoints->printer.record.bytes = sample->raw;
	tracepoints->printer.record.size = sample->raw_size;
	return tracepoints_format(tracepoints, sample->event, format);
}

struct pmukit_error *tracepoints_print(struct text *out, struct tracepoints *tracepoints,
                                       const struct sample *sample, const struct task_view *task)
{
	struct trace_printer *printer = &tracepoints->printer;
	const struct trace_format *format;

	TRY(take_sample(tracepoints, sample, &format));
	printer->line = out;
	printer->task = task;
	if (!format)
		text_add(out, "[no format]");
	else if (!fits(format, &printer->record, sample->event->attr.config))
		text_add(out, "[data does not fit the format]");
	else
		trace_print(printer, format);
	return NULL;
}

/* NULL unless a word of the line starts with "name=". */
static const char *printed_value(const char *line, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = line; length && (at = strstr(at, name)); at += length)
		if ((at == line || at[-1] == ' ') && at[length] == '=')
			return at + length + 1;
	return NULL;
}

struct pmukit_error *tracepoints_print_field(struct text *out, struct tracepoints *tracepoints,
                                             const struct sample *sample, const char *name,
                                             const char *line)
{
	struct trace_printer *printer = &tracepoints->printer;
	const struct trace_format *format;
	const struct trace_field *field = NULL;

	TRY(take_sample(tracepoints, sample, &format));
	for (size_t i = 0; format && !field && i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, name))
			field = &format->fields[i];
	if (!field || !fits(format, &printer->record, sample->event->attr.config)) {
		text_add(out, "[data does not fit the format]");
		return NULL;
	}

	const char *printed = field->is_text ? NULL : printed_value(line, name);

	printer->line = out;
	printer->line_start = out->length;
	if (printed)
		text_add_bytes(out, printed, strcspn(printed, " ,"));
	else
		trace_add_field_value(printer, field);
	return NULL;
}

struct pmukit_error *tracepoints_put(struct json_writer *json, const char *key,
                                     struct tracepoints *tracepoints, const struct sample *sample)
{
	const struct trace_record *record = &tracepoints->printer.record;
	const struct trace_format *format;

	TRY(take_sample(tracepoints, sample, &format));
	if (format && fits(format, record, sample->event->attr.config))
		return trace_put_fields(json, key, format, record);
	json_put_null(json, key);
	return NULL;
}

struct pmukit_error *tracepoints_number(struct tracepoints *tracepoints,
                                        const struct sample *sample, const char *name,
                                        uint64_t *number)
{
	const struct trace_format *format;

	TRY(take_sample(tracepoints, sample, &format));
	for (size_t i = 0; format && i < format->field_count; i++) {
		if (strcmp(format->fields[i].name, name) != 0)
			continue;

		struct trace_value value =
			trace_field_value(&format->fields[i], &tracepoints->printer.record);

		*number = value.number;
		if (value.kind == TRACE_NUMBER)
			return NULL;
	}
	return error_new(PMUKIT_INVALID, "%s: a tracepoint's sample has no number named %s",
	                 tracepoints->path, name);
}
