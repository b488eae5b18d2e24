/* A table for people: aligned text, and Markdown. */
#include "output/table_cells.h"

#include "output/escape.h"

#define COLUMN_GAP 2
#define NARROWEST_NAME 8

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
	struct text cell;
};

static void layout_free(struct text_layout *layout)
{
	vector_free(&layout->columns);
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
	char buffer[NUMBER_SIZE];

	if (!cells)
		return column->title ?: "";

	const struct table_cell *cell = &cells[shown->index];

	if (cell->shown || cell->type == CELL_MISSING || cell->type == CELL_TEXT)
		return cell->shown ?: cell->type == CELL_TEXT ? cell->text : "-";
	text_truncate(&layout->cell, 0);
	text_add(&layout->cell,
	         cell_format_number(column, cell, is_percent ? 2 : column->decimals, buffer));
	if (is_percent)
		text_add_char(&layout->cell, '%');
	if (column->unit)
		text_printf(&layout->cell, " %s", column->unit);
	return text_string(&layout->cell);
}

static struct pmukit_error *measure_columns(struct text_layout *layout)
{
	for (size_t row = 0; row < table_row_count(layout->table); row++) {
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
	               ? terminal_heat(&layout->output->terminal, cells[shown->index].real)
	               : NULL;
}

static void print_padded_row(struct text_layout *layout, const struct table_cell *cells,
                             size_t padding)
{
	FILE *out = layout->output->stream;

	vector_for_each(shown, &layout->columns) {
		const char *text = shown_text(layout, shown, cells);
		const char *color = color_of(layout, shown, cells);
		bool is_cut = layout->cuts_names && !shown->right_aligned;
		size_t used = shown->right_aligned ? shown->width : 0;

		if (shown->right_aligned)
			padding += shown->width - MIN(visible_width(text), shown->width);
		if (*text) {
			if (color)
				fputs_unlocked(color, out);
			print_repeated(out, ' ', padding);
			padding = 0;
			used += print_within(out, text, is_cut ? shown->width : SIZE_MAX);
			if (color)
				fputs_unlocked(COLOR_RESET, out);
		}
		padding += shown->width - MIN(used, shown->width) + COLUMN_GAP;
	}
	putc_unlocked('\n', out);
}

/* As in perf, a dot stands for the separator within a field. */
static struct pmukit_error *print_separated_row(struct text_layout *layout,
                                                const struct table_cell *cells)
{
	const char *separator = layout->output->separator;
	FILE *out = layout->output->stream;

	vector_for_each(shown, &layout->columns) {
		AUTO_FREE char *text = strdup(shown_text(layout, shown, cells));

		TRY_ALLOC(text);
		for (char *at = text; cells && shown->column->kind != COLUMN_PERCENT &&
		                      (at = strstr(at, separator));)
			*at++ = '.';
		print_visible(out, text);
		fputs_unlocked(shown == vector_last(&layout->columns) ? "\n" : separator, out);
	}
	return NULL;
}

static struct pmukit_error *print_row(struct text_layout *layout, const struct table_cell *cells)
{
	bool is_comment = !cells && layout->table->is_like_perf;
	FILE *out = layout->output->stream;

	if (is_comment)
		fputs("# ", out);
	if (layout->output->separator)
		return print_separated_row(layout, cells);
	print_padded_row(layout, cells, is_comment ? 0 : layout->table->indent);
	if (!is_comment)
		return NULL;
	vector_for_each(shown, &layout->columns) {
		fputs(shown == layout->columns.items ? "# " : "  ", out);
		print_repeated(out, '.', shown->width);
	}
	fputs("\n#\n", out);
	return NULL;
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
		TRY(print_row(&layout, NULL));
	for (size_t row = 0; row < table_row_count(table) && !ferror(output->stream); row++) {
		const struct table_cell *cells = table_row(table, row);

		TRY_ALLOC(cells);
		TRY(print_row(&layout, cells));
		if (table->print_under)
			TRY(table->print_under(table, row, output->stream));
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
