/* A table for people: aligned text, and Markdown. */
#include "output/table_cells.h"

#include "output/escape.h"

#define COLUMN_GAP 2
#define NARROWEST_NAME 8
#define WRITE_SIZE (64 << 10)
/* The columns are as wide as these first rows need. Measuring all would double the time. */
#define MOST_MEASURED_ROWS 20000

/* A column that people see. */
struct shown_column {
	const struct table_column *column;
	size_t index, width;
	bool right_aligned;
};

struct text_layout {
	struct table *table;
	const struct output *output;
	VECTOR(struct shown_column) columns;
	bool has_header;
	bool cuts_names;
	struct text lines; /* Not written yet. */
	struct text cell;
	char number[NUMBER_SIZE + 1];
};

static void layout_free(struct text_layout *layout)
{
	vector_free(&layout->columns);
	text_free(&layout->lines);
	text_free(&layout->cell);
}

static struct pmukit_error *choose_columns(struct text_layout *layout)
{
	const struct table *table = layout->table;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];
		bool is_number = column->kind != COLUMN_TEXT && column->kind != COLUMN_FLAG;

		if (!column_is_in(column, layout->output->format))
			continue;
		layout->has_header |= column->title && !table->no_header;
		TRY(vector_push(&layout->columns,
		                (struct shown_column){ column, i,
		                                       MAX(column->least_width,
		                                           visible_width(column->title ?: "")),
		                                       column->right_aligned || is_number }));
	}
	return NULL;
}

/* With no cells, the title. Valid until the next call. */
static const char *shown_text(struct text_layout *layout, const struct shown_column *shown,
                              const struct table_cell *cells)
{
	const struct table_column *column = shown->column;
	bool is_percent = column->kind == COLUMN_PERCENT;

	if (!cells)
		return column->title ?: "";

	const struct table_cell *cell = &cells[shown->index];

	if (cell->shown || cell->type == CELL_MISSING || cell->type == CELL_TEXT)
		return cell->shown ?: cell->type == CELL_TEXT ? cell->value.text : "-";
	cell_format_number(column, cell, is_percent ? 2 : column->decimals, layout->number);
	if (is_percent)
		memcpy(strchr(layout->number, '\0'), "%", 2);
	if (!column->unit)
		return layout->number;
	text_truncate(&layout->cell, 0);
	text_printf(&layout->cell, "%s %s", layout->number, column->unit);
	return text_string(&layout->cell);
}

static struct pmukit_error *measure_columns(struct text_layout *layout)
{
	for (size_t row = 0; row < MIN(table_row_count(layout->table), MOST_MEASURED_ROWS); row++) {
		const struct table_cell *cells = table_row(layout->table, row);

		TRY_ALLOC(cells);
		vector_for_each(shown, &layout->columns) {
			size_t limit = shown->column->width_limit ?: USUAL_WIDTH_LIMIT;
			size_t width = visible_width(shown_text(layout, shown, cells));

			if (layout->cuts_names && shown == vector_last(&layout->columns))
				limit = layout->output->terminal.width;
			if (width <= limit || layout->cuts_names)
				shown->width = MAX(shown->width, MIN(width, limit));
		}
	}
	return NULL;
}

/* Only names are cut, the widest first. The last column counts as half its width, to get more. */
static void fit_columns(struct text_layout *layout)
{
	size_t total = layout->table->indent;

	vector_for_each(shown, &layout->columns)
		total += (shown == layout->columns.items ? 0 : COLUMN_GAP) + shown->width;
	for (; total > layout->output->terminal.width; total--) {
		struct shown_column *widest = NULL;

		vector_for_each(shown, &layout->columns) {
			size_t weight =
				shown->width / (shown == vector_last(&layout->columns) ? 2 : 1);

			if (!shown->right_aligned && shown->width > NARROWEST_NAME &&
			    (!widest || weight > widest->width))
				widest = shown;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

static const char *color_of(const struct text_layout *layout, const struct shown_column *shown,
                            const struct table_cell *cells)
{
	return cells && shown->column->is_heat && cells[shown->index].type == CELL_REAL
	               ? terminal_heat(&layout->output->terminal, cells[shown->index].value.real)
	               : NULL;
}

static void add_padded_row(struct text_layout *layout, const struct table_cell *cells,
                           size_t padding)
{
	struct text *lines = &layout->lines;

	vector_for_each(shown, &layout->columns) {
		const char *text = shown_text(layout, shown, cells);
		const char *color = color_of(layout, shown, cells);
		bool is_cut = layout->cuts_names && !shown->right_aligned;
		size_t used = shown->right_aligned ? shown->width : 0;

		if (shown->right_aligned)
			padding += shown->width -
			           MIN(text == layout->number ? strlen(text) : visible_width(text),
			               shown->width);
		if (*text) {
			if (color)
				text_add(lines, color);
			text_add_repeated(lines, ' ', padding);
			padding = 0;
			used += text_add_within(lines, text, is_cut ? shown->width : SIZE_MAX);
			if (color)
				text_add(lines, COLOR_RESET);
		}
		padding += shown->width - MIN(used, shown->width) + COLUMN_GAP;
	}
	text_add_char(lines, '\n');
}

/* As in perf, a dot stands for the separator within a field. */
static void add_separated_row(struct text_layout *layout, const struct table_cell *cells)
{
	const char *separator = layout->output->separator;
	struct text *lines = &layout->lines;

	vector_for_each(shown, &layout->columns) {
		size_t start = lines->length;

		text_add_within(lines, shown_text(layout, shown, cells), SIZE_MAX);
		if (cells && shown->column->kind != COLUMN_PERCENT && !lines->failed)
			for (char *at = lines->data + start; (at = strstr(at, separator));)
				*at++ = '.';
		text_add(lines, shown == vector_last(&layout->columns) ? "\n" : separator);
	}
}

static void add_row(struct text_layout *layout, const struct table_cell *cells)
{
	bool is_comment = !cells && layout->table->is_like_perf;

	if (is_comment)
		text_add(&layout->lines, "# ");
	if (layout->output->separator) {
		add_separated_row(layout, cells);
		return;
	}
	add_padded_row(layout, cells, is_comment ? 0 : layout->table->indent);
	if (!is_comment)
		return;
	vector_for_each(shown, &layout->columns) {
		text_add(&layout->lines, shown == layout->columns.items ? "# " : "  ");
		text_add_repeated(&layout->lines, '.', shown->width);
	}
	text_add(&layout->lines, "\n#\n");
}

/* Returns whether anyone still reads. */
static bool write_lines(struct text_layout *layout)
{
	fwrite_unlocked(text_string(&layout->lines), 1, layout->lines.length,
	                layout->output->stream);
	text_truncate(&layout->lines, 0);
	return !ferror_unlocked(layout->output->stream);
}

struct pmukit_error *table_write_text(struct table *table, const struct output *output)
{
	AUTO(layout_free) struct text_layout layout = { .table = table, .output = output };

	layout.cuts_names = table->fits_terminal && output->terminal.width;
	TRY(choose_columns(&layout));
	if (!output->separator)
		TRY(measure_columns(&layout));
	if (layout.cuts_names)
		fit_columns(&layout);
	if (layout.has_header)
		add_row(&layout, NULL);
	for (size_t row = 0, count = table_row_count(table); row < count; row++) {
		const struct table_cell *cells = table_row(table, row);

		TRY_ALLOC(cells);
		add_row(&layout, cells);
		if (table->add_under)
			TRY(table->add_under(table, row, &layout.lines));
		if (layout.lines.length >= WRITE_SIZE && !write_lines(&layout))
			break;
	}
	write_lines(&layout);
	return text_check(&layout.cell) ?: text_check(&layout.lines);
}

struct pmukit_error *table_print_records(struct table *table, FILE *out)
{
	AUTO(layout_free) struct text_layout layout = { .table = table };
	int width = 0;

	for (size_t i = 1; i < table->column_count; i++)
		width = MAX(width, (int)strlen(table->columns[i].name));
	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct table_cell *cells = table_row(table, row);

		TRY_ALLOC(cells);
		for (size_t i = 0; i < table->column_count; i++) {
			const struct shown_column shown = { &table->columns[i], .index = i };

			if (cells[i].type == CELL_MISSING)
				continue;
			if (i)
				fprintf(out, "  %-*s ", width, shown.column->name);
			print_visible(out, shown_text(&layout, &shown, cells));
			putc('\n', out);
		}
	}
	return text_check(&layout.cell);
}

static void print_markdown_row(struct text_layout *layout, const struct table_cell *cells)
{
	FILE *out = layout->output->stream;

	vector_for_each(shown, &layout->columns) {
		fputs("| ", out);
		print_markdown_text(out, shown_text(layout, shown, cells));
		putc(' ', out);
	}
	fputs("|\n", out);
}

struct pmukit_error *table_write_markdown(struct table *table, FILE *out)
{
	const struct output output = { .format = FORMAT_MARKDOWN, .stream = out };
	AUTO(layout_free) struct text_layout layout = { .table = table, .output = &output };

	TRY(choose_columns(&layout));
	print_markdown_row(&layout, NULL);
	vector_for_each(shown, &layout.columns)
		fputs(shown->right_aligned ? "|--:" : "|---", out);
	fputs("|\n", out);
	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct table_cell *cells = table_row(table, row);

		TRY_ALLOC(cells);
		print_markdown_row(&layout, cells);
	}
	for (size_t i = 0; table->notices && i < table->notices->count; i++) {
		fputs(i ? "- Note: " : "\n- Note: ", out);
		print_markdown_text(out, table->notices->items[i].line);
		putc('\n', out);
	}
	return text_check(&layout.cell);
}
