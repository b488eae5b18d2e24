/* The text report, laid out as perf's --stdio. */
#include "report.h"

#include "output/escape.h"
#include <inttypes.h>

#define GAP "  "
#define PERCENT_WIDTH 8
#define COUNT_WIDTH 12
#define NARROWEST_NAME 8

enum measure {
	MEASURE_CHILDREN,
	MEASURE_SELF,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_LEAST,
	MEASURE_MEAN,
	MEASURE_MOST,
	MEASURE_IMBALANCE,
	MEASURE_MOST_FILE,
	MEASURE_COUNT
};

struct column {
	const char *title;
	size_t width;
	bool is_key;
	bool right_aligned;
	size_t index; /* A measure, or a key's place in the order. */
};

struct layout {
	const struct report *report;
	const char *separator; /* If there is one, nothing is padded. */
	uint64_t base;
	struct column columns[MEASURE_COUNT + KEY_COUNT];
	size_t count;
	struct text cell;
};

static void layout_free(struct layout *layout)
{
	text_free(&layout->cell);
}

static void add_balance(struct text *cell, const struct report *report, const struct row *row,
                        enum measure measure)
{
	struct row_balance balance = merge_balance(&report->merge, row);

	if (measure == MEASURE_MOST_FILE)
		text_add(cell, report->options->inputs.items[balance.most_recording]);
	else if (measure == MEASURE_IMBALANCE)
		text_printf(cell, "%.1f%%", 100 * balance.imbalance);
	else if (measure == MEASURE_MEAN)
		text_printf(cell, "%.1f", balance.mean);
	else
		text_printf(cell, "%" PRIu64,
		            measure == MEASURE_LEAST ? balance.least : balance.most);
}

static void add_key(struct text *cell, const struct row_table *table, const struct row *row,
                    size_t column)
{
	const struct place *place = cell_place(table, row, column);
	char buffer[CELL_BUFFER_SIZE];

	if (place)
		text_add(cell, (char[]){ '[', place->mode, ']', ' ', 0 });
	text_add(cell, cell_text(table, row, column, buffer));
	if (place && place->is_inlined)
		text_add(cell, " (inlined)");
}

/* Valid until the next call. */
static const char *format_cell(struct layout *layout, const struct column *column,
                               const struct row *row)
{
	struct text *cell = &layout->cell;

	text_truncate(cell, 0);
	if (column->is_key)
		add_key(cell, &layout->report->table, row, column->index);
	else if (column->index >= MEASURE_LEAST)
		add_balance(cell, layout->report, row, column->index);
	else
		text_printf(cell, "%" PRIu64,
		            column->index == MEASURE_SAMPLES ? row->self.samples
		                                             : row->self.period);
	/* As in perf, the separator cannot appear within a field. */
	for (char *at = cell->data;
	     layout->separator && at && (at = strstr(at, layout->separator));)
		*at++ = '.';
	return text_string(cell);
}

static bool is_percent(const struct column *column)
{
	return !column->is_key && column->index <= MEASURE_SELF;
}

static void add_measure(struct layout *layout, enum measure measure, const char *title,
                        size_t width)
{
	layout->columns[layout->count++] = (struct column){ title, width, false, true, measure };
}

static void add_balance_columns(struct layout *layout)
{
	static const char *const titles[] = { "Min", "Mean", "Max", "Imbalance", "Max File" };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		add_measure(layout, MEASURE_LEAST + i, titles[i], strlen(titles[i]));
	layout->columns[layout->count - 1].right_aligned = false;
}

static void choose_columns(struct layout *layout)
{
	const struct report *report = layout->report;
	const struct sort_order *order = &report->settings.order;

	if (report->settings.children)
		add_measure(layout, MEASURE_CHILDREN, "Children", PERCENT_WIDTH);
	add_measure(layout, MEASURE_SELF, layout->count ? "Self" : "Overhead", PERCENT_WIDTH);
	if (report->options->show_samples)
		add_measure(layout, MEASURE_SAMPLES, "Samples", COUNT_WIDTH);
	if (report->options->show_period || report->merge.recordings)
		add_measure(layout, MEASURE_PERIOD, "Period", COUNT_WIDTH);
	if (report->merge.recordings)
		add_balance_columns(layout);
	for (size_t i = 0; i < order->count; i++) {
		const struct sort_key_facts *key = &sort_key_facts[order->keys[i]];

		layout->columns[layout->count++] =
			(struct column){ key->title, strlen(key->title), true,
			                 key->kind == VALUE_NUMBER || key->kind == VALUE_TIME, i };
	}
}

static void measure_columns(struct layout *layout, struct row_span rows)
{
	for (struct column *column = layout->columns; column < layout->columns + layout->count;
	     column++) {
		for (const struct row *row = rows.first; row < rows.end && !is_percent(column);
		     row++) {
			size_t width = visible_width(format_cell(layout, column, row));

			column->width = MAX(column->width, width);
		}
	}
}

/* Only names are cut, the widest first. The last column counts as half its width, to get more. */
static void fit_columns(struct layout *layout, size_t terminal_width)
{
	size_t total = 0;

	for (size_t i = 0; i < layout->count; i++) {
		struct column *column = &layout->columns[i];

		if (!column->right_aligned)
			column->width = MIN(column->width, MAX(terminal_width, NARROWEST_NAME));
		total += strlen(GAP) + column->width;
	}
	for (; total > terminal_width; total--) {
		struct column *widest = NULL;

		for (size_t i = 0; i < layout->count; i++) {
			struct column *column = &layout->columns[i];

			if (!column->right_aligned && column->width > NARROWEST_NAME &&
			    (!widest ||
			     column->width / (i + 1 < layout->count ? 1 : 2) > widest->width))
				widest = column;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

static void print_cell(const struct layout *layout, const struct column *column, const char *cell)
{
	if (layout->separator) {
		print_visible(stdout, cell);
	} else if (column->right_aligned) {
		printf("%*s", (int)column->width, cell);
	} else {
		size_t written = print_within(stdout, cell, column->width);

		if (column + 1 < layout->columns + layout->count)
			printf("%*s", (int)(column->width - written), "");
	}
}

static void print_titles(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		fputs(i ? layout->separator ?: GAP : "# ", stdout);
		print_cell(layout, &layout->columns[i], layout->columns[i].title);
	}
	putchar('\n');
	if (layout->separator)
		return;
	for (size_t i = 0; i < layout->count; i++) {
		fputs(i ? GAP : "# ", stdout);
		for (size_t dots = layout->columns[i].width; dots; dots--)
			putchar('.');
	}
	puts("\n#");
}

static void print_row(struct layout *layout, const struct row *row)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];

		if (i || !layout->separator)
			fputs(layout->separator ?: GAP, stdout);
		if (is_percent(column))
			print_percent(&layout->report->reading.terminal,
			              layout->separator ? 0 : PERCENT_WIDTH,
			              percent_of(column->index == MEASURE_SELF
			                                 ? row->self.period
			                                 : row->children_period,
			                         layout->base));
		else
			print_cell(layout, column, format_cell(layout, column, row));
	}
	putchar('\n');
}

static void print_event_title(const struct report *report, const struct event_total *event)
{
	bool of_branches = report->settings.stacks.counting.detail == PROFILE_BRANCHES;
	const struct weight *base = report->settings.is_relative ? &event->kept : &event->whole;

	printf("# %s: %" PRIu64 "  of event '", of_branches ? "Branches" : "Samples",
	       base->samples);
	print_visible(stdout, event->name);
	printf("'\n# Event count (approx.): %" PRIu64 "\n", base->period);
	if (event->kept.samples != event->whole.samples)
		printf("# The filters keep %" PRIu64 " of %" PRIu64 "\n", event->kept.samples,
		       event->whole.samples);
	if (report->merge.recordings)
		printf("# Min, Mean and Max are of the period%s in each of %u files\n",
		       report->settings.children ? " with children" : "", report->merge.recordings);
	puts("#");
}

static struct pmukit_error *print_event(const struct report *report, uint32_t event,
                                        struct call_tree *tree)
{
	AUTO(layout_free)
	struct layout layout = { .report = report,
		                 .separator = report->options->separator,
		                 .base = report_base(report, event) };
	const struct tree_settings *trees = &report->settings.tree;
	struct call_tree_options pruning = { .from_callers = trees->from_callers };
	struct row_span rows = report_rows(report, event);

	if (trees->style == TREE_FRACTAL)
		pruning.least_share = trees->threshold / 100;
	else
		pruning.least_period = (double)layout.base * trees->threshold / 100;
	if (trees->style != TREE_NONE)
		TRY(call_tree_prepare(tree, &report->table, rows, &pruning));
	choose_columns(&layout);
	measure_columns(&layout, rows);
	if (report->reading.terminal.width)
		fit_columns(&layout, report->reading.terminal.width);
	if (!report->options->quiet) {
		print_event_title(report, &report->named.events.items[event]);
		print_titles(&layout);
	}
	for (const struct row *row = rows.first; row < rows.end && !ferror(stdout); row++) {
		print_row(&layout, row);
		if (trees->style != TREE_NONE) {
			TRY(call_tree_grow(tree, row));
			TRY(report_print_tree(report, tree, layout.base));
		}
	}
	putchar('\n');
	return text_check(&layout.cell);
}

struct pmukit_error *report_print_tables(const struct report *report)
{
	AUTO(call_tree_free) struct call_tree tree = { 0 };

	if (report->options->header)
		report_print_header(report);
	if (!report->options->quiet)
		printf("# Total Lost Samples: %" PRIu64 "\n#\n", report->lost_samples);
	for (uint32_t event = 0; event < report->named.events.count; event++)
		if (report->named.events.items[event].kept.samples)
			TRY(print_event(report, event, &tree));
	return NULL;
}
