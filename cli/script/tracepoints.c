#include "script/tracepoints.h"
#include "script/columns.h"
#include <event-parse.h>
#include <trace-seq.h>

#define TRACING_MAGIC "\027\010\104tracing"

struct tracepoints {
	struct tep_handle *formats;
	struct trace_seq line;
	struct symbol_store *symbols;
	const struct task_view *task; /* Of the sample that is being printed. */
};

/* After a read past the end, every read gives nothing. */
struct tracing_reader {
	const uint8_t *next;
	size_t left;
	bool big_endian, is_cut;
};

static const char *take_bytes(struct tracing_reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->next;

	reader->is_cut |= size > reader->left;
	if (reader->is_cut)
		return NULL;
	reader->next += size;
	reader->left -= size;
	return (const char *)bytes;
}

static uint64_t take_number(struct tracing_reader *reader, size_t size)
{
	const char *bytes = take_bytes(reader, size);
	uint64_t number = 0;

	for (size_t i = 0; bytes && i < size; i++)
		number = number << 8 | (uint8_t)bytes[reader->big_endian ? i : size - 1 - i];
	return number;
}

static const char *take_string(struct tracing_reader *reader)
{
	return take_bytes(reader, strnlen((const char *)reader->next, reader->left) + 1);
}

static void read_formats(struct tracing_reader *reader, struct tep_handle *formats,
                         const char *system)
{
	for (uint64_t count = take_number(reader, 4); count && !reader->is_cut; count--) {
		uint64_t size = take_number(reader, 8);
		const char *format = take_bytes(reader, size);

		/* One that fails to parse spoils only its own event, whose samples then say so. */
		if (format)
			tep_parse_event(formats, format, size, system);
	}
}

static struct pmukit_error *read_kernel_strings(struct tracing_reader *reader,
                                                struct tep_handle *formats)
{
	uint64_t size = take_number(reader, 4);
	const char *bytes = take_bytes(reader, size);
	AUTO_FREE char *strings = strndup(bytes ?: "", size);

	TRY_ALLOC(strings);
	tep_parse_printk_formats(formats, strings);
	return NULL;
}

static struct pmukit_error *read_tracing_data(struct tep_handle *formats,
                                              const struct recording_header *header)
{
	struct tracing_reader reader = { .next = header->tracing_data,
		                         .left = header->tracing_data_size };
	const char *magic = take_bytes(&reader, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return error_new(PMUKIT_INVALID,
		                 "%s has no tracepoint formats; -F -trace prints the other fields",
		                 header->path);
	take_string(&reader); /* The version. */
	reader.big_endian = take_number(&reader, 1);
	tep_set_file_bigendian(formats, reader.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(formats, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(formats, take_number(&reader, 1) == 4 ? 4 : 8);
	take_number(&reader, 4); /* The page size. */
	/* header_page and header_event, which describe ftrace's own buffers. */
	for (int i = 0; i < 2; i++) {
		take_string(&reader);
		take_bytes(&reader, take_number(&reader, 8));
	}
	read_formats(&reader, formats, "ftrace");
	for (uint64_t count = take_number(&reader, 4); count && !reader.is_cut; count--)
		read_formats(&reader, formats, take_string(&reader));
	take_bytes(&reader, take_number(&reader, 4)); /* Once a copy of kallsyms. */
	TRY(read_kernel_strings(&reader, formats));
	if (reader.is_cut)
		return error_new(PMUKIT_INVALID,
		                 "%s: the tracepoint formats are damaged at their byte %zu; -F "
		                 "-trace prints the other fields",
		                 header->path, header->tracing_data_size - reader.left);
	return NULL;
}

/* For %ps and %pS. It moves the address to the function's start. */
static char *name_kernel_function(void *context, unsigned long long *address, char **module)
{
	struct tracepoints *tracepoints = context;
	const struct mapping *mapping =
		task_find(tracepoints->task, PERF_RECORD_MISC_KERNEL, *address);
	struct location location = { 0 };

	if (mapping)
		pmukit_error_free(locate_code(tracepoints->symbols, mapping, *address, &location));
	if (!location.symbol)
		return NULL;
	*address -= location.address - location.symbol->start;
	*module = mapping->binary->kind == BINARY_MODULE ? (char *)mapping->binary->name : NULL;
	return (char *)symbol_name(tracepoints->symbols, location.symbol);
}

struct pmukit_error *tracepoints_create(struct analysis *analysis, struct tracepoints **tracepoints)
{
	struct tracepoints *made = *tracepoints = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->symbols = analysis->symbols;
	trace_seq_init(&made->line);
	tep_set_loglevel(TEP_LOG_NONE);
	TRY_ALLOC(made->formats = tep_alloc());
	if (tep_set_function_resolver(made->formats, name_kernel_function, made) != 0)
		return error_no_memory();
	return read_tracing_data(made->formats, analysis->header);
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	trace_seq_destroy(&tracepoints->line);
	tep_free(tracepoints->formats);
	free(tracepoints);
}

/* libtraceevent reads wherever the format and the data point. */
static bool fields_fit(struct tep_format_field *field, const struct sample *sample)
{
	for (; field; field = field->next) {
		uint64_t end = (uint64_t)(unsigned)field->offset + (unsigned)field->size;

		if (end > sample->raw_size)
			return false;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;

		uint64_t place = tep_read_number(field->event->tep, sample->raw + field->offset,
		                                 field->size);
		uint64_t start =
			(place & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? end : 0);

		if (start + (place >> 16) > sample->raw_size)
			return false;
	}
	return true;
}

void add_trace(struct text *out, struct tracepoints *tracepoints, const struct sample *sample,
               const struct task_view *task)
{
	struct tep_event *event =
		tep_find_event(tracepoints->formats, (int)sample->event->attr.config);
	struct tep_record record = { .cpu = sample->cpu,
		                     .size = (int)sample->raw_size,
		                     .data = (void *)sample->raw };

	if (!event) {
		text_add(out, "[no format]");
		return;
	}
	if (!fields_fit(event->format.common_fields, sample) ||
	    !fields_fit(event->format.fields, sample) ||
	    tep_data_type(tracepoints->formats, &record) != event->id) {
		text_add(out, "[data does not fit the format]");
		return;
	}
	tracepoints->task = task;
	trace_seq_reset(&tracepoints->line);
	tep_print_event(tracepoints->formats, &tracepoints->line, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&tracepoints->line);
	if (tracepoints->line.state == TRACE_SEQ__GOOD)
		add_name(out, tracepoints->line.buffer, 0);
	else
		out->failed = true;
}
