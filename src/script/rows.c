#include "script/rows.h"
#include "output/padded.h"
#include "script/hardware.h"
#include "tracepoint/tracepoints.h"

static const struct field_column {
	uint32_t field;
	enum column_kind kind;
	const char *name;
} field_columns[] = {
	{ SCRIPT_COMM, COLUMN_TEXT, "comm" },
	{ SCRIPT_PID, COLUMN_INTEGER, "pid" },
	{ SCRIPT_TID, COLUMN_INTEGER, "tid" },
	{ SCRIPT_CPU, COLUMN_INTEGER, "cpu" },
	{ SCRIPT_MISC, COLUMN_TEXT, "misc" },
	{ SCRIPT_TIME, COLUMN_INTEGER, "time_ns" },
	{ SCRIPT_PERIOD, COLUMN_INTEGER, "period" },
	{ SCRIPT_EVENT, COLUMN_TEXT, "event" },
	{ SCRIPT_TRACE, COLUMN_TEXT, "trace" },
	{ SCRIPT_ADDRESS, COLUMN_HEX, "addr" },
	{ SCRIPT_DATA_SOURCE, COLUMN_HEX, "data_src" },
	{ SCRIPT_WEIGHT, COLUMN_INTEGER, "weight" },
	{ SCRIPT_INSTRUCTION_LATENCY, COLUMN_INTEGER, "ins_lat" },
	{ SCRIPT_CGROUP, COLUMN_TEXT, "cgroup" },
	{ SCRIPT_IP, COLUMN_HEX, "ip" },
	{ SCRIPT_SYMBOL, COLUMN_TEXT, "sym" },
	{ SCRIPT_SYMBOL_OFFSET, COLUMN_INTEGER, "symoff" },
	{ SCRIPT_BINARY, COLUMN_TEXT, "dso" },
	{ SCRIPT_BINARY_OFFSET, COLUMN_HEX, "dsoff" },
	{ SCRIPT_SOURCE_LINE, COLUMN_TEXT, "srcline" },
	{ SCRIPT_SOURCE_TEXT, COLUMN_TEXT, "srccode" },
	{ SCRIPT_INTERRUPT_REGISTERS, COLUMN_TEXT, "iregs" },
	{ SCRIPT_REGISTERS, COLUMN_TEXT, "uregs" },
	{ SCRIPT_BRANCHES, COLUMN_TEXT, "brstack" },
	{ SCRIPT_BRANCH_SYMBOLS, COLUMN_TEXT, "brstacksym" },
	{ SCRIPT_PHYSICAL_ADDRESS, COLUMN_HEX, "phys_addr" },
	{ SCRIPT_DATA_PAGE_SIZE, COLUMN_INTEGER, "data_page_size" },
	{ SCRIPT_CODE_PAGE_SIZE, COLUMN_INTEGER, "code_page_size" },
};

/* What a row is made from. */
struct row_source {
	const struct sample *sample;
	const struct task_view *task;
	const char *event_name;
	uint32_t type, fields;
	struct named_address code;
};

struct pmukit_error *sample_rows_start(struct sample_rows *rows, struct sample_printer *printer,
                                       const struct output *output)
{
	rows->printer = printer;
	rows->output = output;
	rows->has_details = script_shows_task_events(printer->settings);
	rows->fields = rows->has_details ? SCRIPT_EVENT : 0;
	vector_for_each(format, &printer->events) {
		rows->fields |= format->fields;
		rows->has_stacks |= format->shows_stack;
	}
	if (!rows->fields)
		return error_new(PMUKIT_INVALID, "-F leaves no field to print");
	array_for_each(each, field_columns)
		if (rows->fields & each->field)
			TRY(vector_push(
				&rows->columns,
				(struct table_column){ .name = each->name, .kind = each->kind }));
	if (rows->has_details)
		TRY(vector_push(&rows->columns,
		                (struct table_column){ .name = "details", .is_optional = true }));
	if (rows->has_stacks && output->format == FORMAT_CSV)
		TRY(vector_push(&rows->columns, (struct table_column){ .name = "stack" }));
	rows->table = (struct table){ .columns = rows->columns.items,
		                      .column_count = rows->columns.count };
	if (output->format == FORMAT_CSV)
		TRY(table_write(&rows->table, output));
	rows->table.no_header = true;
	return NULL;
}

void sample_rows_free(struct sample_rows *rows)
{
	table_free(&rows->table);
	vector_free(&rows->columns);
	text_free(&rows->text);
}

/* Without the spaces that would part it from its neighbours in a line. It empties the text. */
static void add_text_cell(struct sample_rows *rows)
{
	struct text *text = &rows->text;

	while (text->length && text->data[text->length - 1] == ' ')
		text_truncate(text, text->length - 1);
	table_add(&rows->table, text_string(text) + strspn(text_string(text), " "));
	text_truncate(text, 0);
}

static const char *source_line(struct text *text, const struct source_frame *source)
{
	text_truncate(text, 0);
	if (source->file)
		text_printf(text, "%s:%u", source->file, source->line);
	return source->file ? text_string(text) : NULL;
}

static void add_code_cell(struct sample_rows *rows, const struct named_address *code,
                          uint32_t field)
{
	if (field == SCRIPT_SYMBOL && code->function_count)
		table_add_static(&rows->table, code->functions->function);
	else if (field == SCRIPT_BINARY && code->binary)
		table_add_static(&rows->table, code->binary->path);
	else if (field == SCRIPT_BINARY_OFFSET && code->binary && code->binary->kind == BINARY_FILE)
		table_add_uint(&rows->table, code->shown);
	else if (field == SCRIPT_SYMBOL_OFFSET && code->has_symbol)
		table_add_uint(&rows->table, code->symbol_offset);
	else if (field == SCRIPT_SOURCE_LINE && code->function_count)
		table_add(&rows->table, source_line(&rows->text, code->functions));
	else
		table_add_missing(&rows->table);
	text_truncate(&rows->text, 0);
}

static struct pmukit_error *add_printed_cell(struct sample_rows *rows, const struct row_source *row,
                                             uint32_t field)
{
	struct sample_printer *printer = rows->printer;

	if (field == SCRIPT_TRACE)
		TRY(script_add_trace(&rows->text, printer, row->sample, row->task));
	else if (field == SCRIPT_MISC)
		script_add_misc(&rows->text, row->type, row->sample);
	else if (field & (SCRIPT_INTERRUPT_REGISTERS | SCRIPT_REGISTERS))
		script_add_registers(&rows->text, printer->analysis->header->arch, row->sample,
		                     field);
	else
		TRY(script_add_branches(&rows->text, &printer->texts, row->sample, row->task,
		                        field | (row->fields & SCRIPT_BINARY)));
	TRY(address_texts_insert(&printer->texts, &rows->text));
	add_text_cell(rows);
	return NULL;
}

static struct pmukit_error *add_source_cell(struct sample_rows *rows, const struct row_source *row)
{
	const char *text;
	unsigned number;

	TRY(script_source_text(rows->printer, row->sample, row->task, &number, &text));
	table_add_static(&rows->table, text);
	return NULL;
}

static uint64_t number_of(const struct sample *sample, uint32_t field)
{
	switch (field) {
	case SCRIPT_TIME:
		return sample->time;
	case SCRIPT_PERIOD:
		return sample->period;
	case SCRIPT_ADDRESS:
		return sample->address;
	case SCRIPT_DATA_SOURCE:
		return sample->data_source;
	case SCRIPT_WEIGHT:
		return sample->weight;
	case SCRIPT_INSTRUCTION_LATENCY:
		return sample->instruction_latency;
	case SCRIPT_PHYSICAL_ADDRESS:
		return sample->physical_address;
	case SCRIPT_DATA_PAGE_SIZE:
		return sample->data_page_size;
	case SCRIPT_CODE_PAGE_SIZE:
		return sample->code_page_size;
	default:
		return sample->ip;
	}
}

static struct pmukit_error *add_cell(struct sample_rows *rows, const struct row_source *row,
                                     uint32_t field)
{
	const struct sample *sample = row->sample;
	struct table *table = &rows->table;
	char buffer[COMM_BUFFER_SIZE];

	if (!(row->fields & field))
		table_add_missing(table);
	else if (field == SCRIPT_COMM)
		table_add(table, task_comm(row->task, buffer));
	else if (field == SCRIPT_CGROUP)
		table_add(table, tasks_cgroup(rows->printer->analysis->tasks, sample->cgroup));
	else if (field == SCRIPT_EVENT)
		table_add_static(table, row->event_name);
	else if (field & (SCRIPT_PID | SCRIPT_TID | SCRIPT_CPU))
		table_add_int(table, field == SCRIPT_PID   ? sample->pid
		                     : field == SCRIPT_TID ? sample->tid
		                                           : sample->cpu);
	else if (field & (SCRIPT_NAME_FIELDS | SCRIPT_BINARY_OFFSET))
		add_code_cell(rows, &row->code, field);
	else if (field == SCRIPT_SOURCE_TEXT)
		return add_source_cell(rows, row);
	else if (field & (SCRIPT_TRACE | SCRIPT_MISC | SCRIPT_INTERRUPT_REGISTERS |
	                  SCRIPT_REGISTERS | SCRIPT_BRANCHES | SCRIPT_BRANCH_SYMBOLS))
		return add_printed_cell(rows, row, field);
	else
		table_add_uint(table, number_of(sample, field));
	return NULL;
}

static struct pmukit_error *add_cells(struct sample_rows *rows, const struct row_source *row)
{
	array_for_each(column, field_columns)
		if (rows->fields & column->field)
			TRY(add_cell(rows, row, column->field));
	return NULL;
}

static void put_frame(struct json_writer *json, struct text *scratch,
                      const struct named_address *named, size_t index, uint32_t fields)
{
	json_begin_object(json, NULL);
	json_put_hex(json, "ip", named->shown);
	if (fields & SCRIPT_SYMBOL)
		json_put_string(json, "sym", named->functions[index].function);
	if (fields & SCRIPT_SYMBOL_OFFSET && named->has_symbol)
		json_put_uint(json, "symoff", named->symbol_offset);
	else if (fields & SCRIPT_SYMBOL_OFFSET)
		json_put_null(json, "symoff");
	if (fields & SCRIPT_BINARY)
		json_put_string(json, "dso", named->binary ? named->binary->path : NULL);
	if (fields & SCRIPT_SOURCE_LINE)
		json_put_string(json, "srcline", source_line(scratch, &named->functions[index]));
	if (index + 1 < named->function_count)
		json_put_bool(json, "inlined", true);
	json_end_object(json);
	text_truncate(scratch, 0);
}

static void add_frame(struct text *text, const struct named_address *named, size_t index,
                      uint32_t fields)
{
	text_separate(text, ";");
	if (fields & SCRIPT_SYMBOL && named->functions[index].function) {
		text_add(text, named->functions[index].function);
	} else {
		text_add(text, "0x");
		text_add_hex(text, named->shown, 0, ' ');
	}
}

/* Into `json`, or without that as names with semicolons between them. */
static struct pmukit_error *write_stack(struct sample_rows *rows, const struct row_source *row,
                                        struct json_writer *json)
{
	struct shown_frames frames;
	struct named_address named;

	TRY(shown_frames_start(&frames, rows->printer, row->sample, row->task));
	while (shown_frames_next(&frames)) {
		TRY(script_name_address(&rows->printer->texts, row->task, frames.walk.cpumode,
		                        frames.address, frames.style, &named));
		for (size_t i = 0; i < named.function_count; i++)
			if (json)
				put_frame(json, &rows->text, &named, i, row->fields);
			else
				add_frame(&rows->text, &named, i, row->fields);
	}
	return NULL;
}

static struct pmukit_error *write_json(struct sample_rows *rows, const struct row_source *row,
                                       bool with_stack)
{
	struct json_writer json = { .out = rows->output->stream, .one_line = true };

	json_begin_object(&json, NULL);
	TRY(table_put_row(&rows->table, 0, &json));
	if (row->fields & SCRIPT_TRACE && row->sample->raw_size)
		TRY(tracepoints_put(&json, "fields", rows->printer->tracepoints, row->sample));
	if (with_stack) {
		json_begin_array(&json, "stack");
		TRY(write_stack(rows, row, &json));
		json_end_array(&json);
	}
	json_end_object(&json);
	return NULL;
}

static struct pmukit_error *finish_row(struct sample_rows *rows, const struct row_source *row,
                                       bool with_stack)
{
	if (rows->output->format == FORMAT_JSON) {
		TRY(write_json(rows, row, with_stack));
	} else {
		if (with_stack) {
			TRY(write_stack(rows, row, NULL));
			add_text_cell(rows);
		}
		TRY(table_write(&rows->table, rows->output));
	}
	table_free(&rows->table);
	return text_check(&rows->text);
}

struct pmukit_error *sample_rows_write(struct sample_rows *rows, const struct sample *sample,
                                       const struct task_view *task)
{
	struct sample_printer *printer = rows->printer;
	const struct event_format *format = &printer->events.items[sample->event->index];
	struct row_source row = { .sample = sample,
		                  .type = PERF_RECORD_SAMPLE,
		                  .task = task,
		                  .event_name =
		                          printer->analysis->event_names[sample->event->index],
		                  .fields =
		                          format->fields | (rows->has_details ? SCRIPT_EVENT : 0) };

	if (!format->fields)
		return NULL;
	if (row.fields & SCRIPT_NAME_FIELDS)
		TRY(script_name_address(&printer->texts, task, sample->cpumode, sample->ip,
		                        row.fields & SCRIPT_NAME_FIELDS, &row.code));
	TRY(add_cells(rows, &row));
	if (rows->has_details)
		table_add_missing(&rows->table);
	return finish_row(rows, &row, format->shows_stack);
}

struct pmukit_error *sample_rows_write_event(struct sample_rows *rows,
                                             const struct task_event *event)
{
	uint32_t fields = rows->printer->events.items[event->origin.event->index].fields;
	struct row_source row = { .sample = &event->origin,
		                  .type = event->record->header.type,
		                  .task = event->task,
		                  .event_name = event->name,
		                  .fields = (fields & SCRIPT_TASK_FIELDS) | SCRIPT_EVENT };

	TRY(add_cells(rows, &row));
	task_event_add_details(&rows->text, event->record);
	if (*text_string(&rows->text) == ':')
		rows->text.data[0] = ' ';
	add_text_cell(rows);
	return finish_row(rows, &row, false);
}
