/* Filling a table, and writing it for programs. */
#include "output/table_cells.h"

#include "base/text.h"
#include "output/escape.h"
#include <inttypes.h>
#include <math.h>

/* With `fill`, the texts of earlier rows are dropped this often. */
#define ROWS_PER_ARENA 256

void table_free(struct table *table)
{
	vector_free(&table->cells);
	arena_free(&table->arena);
}

static __attribute__((noinline)) bool grow_cells(struct table *table)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = vector_reserve(&table->cells, table->cells.count + 1);

	table->failed |= error != NULL;
	return !error;
}

static inline void add_cell(struct table *table, enum cell_type type, union cell_value value)
{
	if (table->cells.count == table->cells.capacity && !grow_cells(table))
		return;

	struct table_cell *cell = &table->cells.items[table->cells.count++];

	cell->type = type;
	cell->value = value;
	cell->shown = NULL;
}

void table_add_missing(struct table *table)
{
	add_cell(table, CELL_MISSING, (union cell_value){ 0 });
}

void table_add_static(struct table *table, const char *text)
{
	add_cell(table, text ? CELL_TEXT : CELL_MISSING, (union cell_value){ .text = text });
}

void table_add(struct table *table, const char *text)
{
	const char *copy = text ? arena_string(&table->arena, text) : NULL;

	table->failed |= text && !copy;
	table_add_static(table, copy);
}

void table_add_if_any(struct table *table, const char *text)
{
	table_add(table, text && *text ? text : NULL);
}

void table_add_list(struct table *table, const struct string_vector *list)
{
	const char **items = ARENA_NEW(&table->arena, const char *, list->count + 1);
	AUTO_TEXT struct text joined = { 0 };

	for (size_t i = 0; items && i < list->count; i++) {
		items[i] = arena_string(&table->arena, list->items[i]);
		table->failed |= !items[i];
		text_separate(&joined, " ");
		text_add(&joined, list->items[i]);
	}
	table->failed |= !items || joined.failed;
	add_cell(table, CELL_LIST, (union cell_value){ .list = items });
	table_show(table, "%s", text_string(&joined));
}

void table_printf(struct table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = arena_vprintf(&table->arena, format, arguments);
	va_end(arguments);
	table->failed |= !text;
	table_add_static(table, text);
}

void table_add_uint(struct table *table, uint64_t value)
{
	add_cell(table, CELL_UINT, (union cell_value){ .whole = value });
}

void table_add_known(struct table *table, bool is_known, uint64_t value)
{
	add_cell(table, is_known ? CELL_UINT : CELL_MISSING, (union cell_value){ .whole = value });
}

void table_add_int(struct table *table, int64_t value)
{
	add_cell(table, CELL_INT, (union cell_value){ .integer = value });
}

void table_add_real(struct table *table, double value)
{
	add_cell(table, isfinite(value) ? CELL_REAL : CELL_MISSING,
	         (union cell_value){ .real = value });
}

void table_show(struct table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = arena_vprintf(&table->arena, format, arguments);
	va_end(arguments);
	table->failed |= !text;
	if (!table->failed)
		vector_last(&table->cells)->shown = text;
}

size_t table_row_count(const struct table *table)
{
	return table->fill ? table->row_count
	                   : (table->cells.count + table->column_count - 1) / table->column_count;
}

const struct table_cell *table_row(struct table *table, size_t row)
{
	size_t first = table->fill ? 0 : row * table->column_count;

	if (table->fill) {
		if (row % ROWS_PER_ARENA == 0)
			arena_free(&table->arena);
		table->cells.count = 0;
		table->fill(table, row);
	}
	while (!table->failed && table->cells.count < first + table->column_count) {
		table_add_missing(table);
		table_show(table, "%s", "");
	}
	return table->failed ? NULL : table->cells.items + first;
}

bool column_is_in(const struct table_column *column, enum output_format format)
{
	if (column->left_out & BIT(format))
		return false;
	if (format == FORMAT_CSV || format == FORMAT_JSON)
		return column->name;
	return column->title || !column->name;
}

char *cell_format_number(const struct table_column *column, const struct table_cell *cell,
                         int decimals, char buffer[NUMBER_SIZE])
{
	if (cell->type == CELL_REAL)
		return format_real(buffer, cell->value.real, decimals);
	if (column->kind == COLUMN_HEX)
		snprintf(buffer, NUMBER_SIZE, "0x%" PRIx64, cell->value.whole);
	else if (column->kind == COLUMN_FLAG)
		memcpy(buffer, cell->value.whole ? "Y" : "N", 2);
	else if (cell->type == CELL_INT && cell->value.integer < 0)
		snprintf(buffer, NUMBER_SIZE, "%" PRId64, cell->value.integer);
	else
		format_whole(buffer, cell->value.whole);
	return buffer;
}

/* With no cells, the header. */
static void write_csv_row(const struct table *table, const struct table_cell *cells,
                          const struct output *output)
{
	const char *separator = output->separator ?: ",", *before = "";
	char buffer[NUMBER_SIZE];

	for (size_t i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];

		if (!column_is_in(column, FORMAT_CSV))
			continue;
		fputs_unlocked(before, output->stream);
		before = separator;
		if (!cells || cells[i].type == CELL_TEXT)
			print_csv_text(output->stream, cells ? cells[i].value.text : column->name,
			               separator);
		else if (cells[i].type == CELL_LIST)
			print_csv_text(output->stream, cells[i].shown, separator);
		else if (cells[i].type != CELL_MISSING)
			fputs_unlocked(cell_format_number(column, &cells[i],
			                                  column->csv_decimals ?: -1, buffer),
			               output->stream);
	}
	putc_unlocked('\n', output->stream);
}

static struct pmukit_error *write_csv(struct table *table, const struct output *output)
{
	if (!table->no_header)
		write_csv_row(table, NULL, output);
	for (size_t row = 0; row < table_row_count(table) && !ferror(output->stream); row++) {
		const struct table_cell *cells = table_row(table, row);

		TRY_ALLOC(cells);
		write_csv_row(table, cells, output);
	}
	return NULL;
}

static void put_list(struct json_writer *json, const char *key, const char *const *items)
{
	json_begin_array(json, key);
	for (; *items; items++)
		json_put_string(json, NULL, *items);
	json_end_array(json);
}

static void put_cell(struct json_writer *json, const struct table_column *column,
                     const struct table_cell *cell)
{
	if (!column_is_in(column, FORMAT_JSON) ||
	    (cell->type == CELL_MISSING && column->is_optional))
		return;
	if (cell->type == CELL_MISSING)
		json_put_null(json, column->name);
	else if (cell->type == CELL_TEXT)
		json_put_string(json, column->name, cell->value.text);
	else if (cell->type == CELL_LIST)
		put_list(json, column->name, cell->value.list);
	else if (cell->type == CELL_REAL)
		json_put_double(json, column->name, cell->value.real);
	else if (column->kind == COLUMN_HEX)
		json_put_hex(json, column->name, cell->value.whole);
	else if (column->kind == COLUMN_FLAG)
		json_put_bool(json, column->name, cell->value.whole);
	else if (cell->type == CELL_INT)
		json_put_int(json, column->name, cell->value.integer);
	else
		json_put_uint(json, column->name, cell->value.whole);
}

/* Returns the index of the first column after the group. */
static size_t put_group(struct json_writer *json, const struct table *table,
                        const struct table_cell *cells, size_t first)
{
	const char *group = table->columns[first].group;
	bool has_value = false;
	size_t end = first;

	for (; end < table->column_count && !strcmp(table->columns[end].group ?: "", group); end++)
		has_value |= cells[end].type != CELL_MISSING;
	if (!has_value) {
		json_put_null(json, group);
		return end;
	}
	json_begin_object(json, group);
	for (size_t i = first; i < end; i++)
		put_cell(json, &table->columns[i], &cells[i]);
	json_end_object(json);
	return end;
}

struct pmukit_error *table_put_row(struct table *table, size_t row, struct json_writer *json)
{
	const struct table_cell *cells = table_row(table, row);

	TRY_ALLOC(cells);
	for (size_t i = 0; i < table->column_count;) {
		if (table->columns[i].group) {
			i = put_group(json, table, cells, i);
		} else {
			put_cell(json, &table->columns[i], &cells[i]);
			i++;
		}
	}
	if (table->put_more)
		table->put_more(table, row, json);
	return NULL;
}

struct pmukit_error *table_put_rows(struct table *table, struct json_writer *json, const char *key)
{
	bool one_line = json->one_line;

	json_begin_array(json, key);
	for (size_t row = 0; row < table_row_count(table) && !ferror(json->out); row++) {
		json_begin_object(json, NULL);
		json->one_line = true;
		TRY(table_put_row(table, row, json));
		json_end_object(json);
		json->one_line = one_line;
	}
	json_end_array(json);
	return table->failed ? error_no_memory() : NULL;
}

static struct pmukit_error *write_json(struct table *table, FILE *out)
{
	struct json_writer json = { .out = out };

	if (!table->name)
		return table_put_rows(table, &json, NULL);
	json_begin_object(&json, NULL);
	TRY(table_put_rows(table, &json, table->name));
	notices_put(table->notices ?: &(struct notices){ 0 }, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *table_write(struct table *table, const struct output *output)
{
	if (table->failed)
		return error_no_memory();
	switch (output->format) {
	case FORMAT_CSV:
		return write_csv(table, output);
	case FORMAT_JSON:
		return write_json(table, output->stream);
	case FORMAT_MARKDOWN:
		return table_write_markdown(table, output->stream);
	default:
		return table_write_text(table, output);
	}
}

struct pmukit_error *table_print(struct table *table, FILE *out)
{
	return table_write(table, &(struct output){ .stream = out });
}

void notices_put(const struct notices *notices, struct json_writer *json)
{
	json_begin_array(json, "notices");
	vector_for_each(notice, notices) {
		json_begin_object(json, NULL);
		json_put_string(json, "kind", notice_kind_name(notice->kind));
		json_put_string(json, "cause", notice->cause);
		json_put_string(json, "fix", notice->fix);
		json_end_object(json);
	}
	json_end_array(json);
}

void notice_print(const struct notice *notice, FILE *out)
{
	bool is_warning = notice->kind != NOTICE_HINT && notice->kind != NOTICE_FILTER &&
	                  notice->kind != NOTICE_NO_SAMPLES;

	fputs(is_warning ? "pmukit: warning: " : "pmukit: ", out);
	print_visible_lines(out, notice->line);
	putc('\n', out);
}

void notices_print(const struct notices *notices, FILE *out)
{
	vector_for_each(notice, notices)
		notice_print(notice, out);
}
