#include "output/table.h"

#include "base/text.h"
#include "output/escape.h"

#define COLUMN_GAP 2

void table_free(struct table *table)
{
	vector_free(&table->cells);
	arena_free(&table->arena);
}

void table_add(struct table *table, const char *cell)
{
	const char *copy = arena_string(&table->arena, cell);
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = copy ? vector_push(&table->cells, copy) : error_no_memory();

	table->failed |= error != NULL;
}

void table_printf(struct table *table, const char *format, ...)
{
	AUTO_TEXT struct text cell = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&cell, format, arguments);
	va_end(arguments);
	table->failed |= cell.failed;
	table_add(table, text_string(&cell));
}

/* Row 0 is the header. */
static const char *cell_at(const struct table *table, size_t row, size_t column)
{
	if (row == 0)
		return table->columns[column].title ? table->columns[column].title : "";

	size_t index = (row - 1) * table->column_count + column;

	return index < table->cells.count ? table->cells.items[index] : "";
}

static size_t column_width(const struct table *table, size_t column, size_t last_row)
{
	size_t limit = table->columns[column].width_limit;
	size_t widest = 0;

	for (size_t row = 0; row <= last_row; row++) {
		size_t width = visible_width(cell_at(table, row, column));

		if (!limit || width <= limit)
			widest = MAX(widest, width);
	}
	return widest;
}

static void print_row(const struct table *table, size_t row, const size_t *widths, FILE *out)
{
	size_t padding = table->indent;

	for (size_t column = 0; column < table->column_count; column++) {
		const char *cell = cell_at(table, row, column);
		size_t width = visible_width(cell);
		size_t spare = widths[column] - MIN(width, widths[column]);
		size_t before = table->columns[column].right_aligned ? spare : 0;

		padding += before;
		if (*cell) {
			fprintf(out, "%*s", (int)padding, "");
			print_visible(out, cell);
			padding = 0;
		}
		padding += spare - before + COLUMN_GAP;
	}
	putc('\n', out);
}

struct pmukit_error *table_print(const struct table *table, FILE *out)
{
	size_t last_row = (table->cells.count + table->column_count - 1) / table->column_count;
	AUTO_FREE size_t *widths = calloc(table->column_count, sizeof(*widths));
	bool has_header = false;

	if (!widths || table->failed)
		return error_no_memory();
	for (size_t column = 0; column < table->column_count; column++) {
		widths[column] = column_width(table, column, last_row);
		has_header |= table->columns[column].title != NULL;
	}
	for (size_t row = has_header ? 0 : 1; row <= last_row; row++)
		print_row(table, row, widths, out);
	return NULL;
}
