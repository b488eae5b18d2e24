#include "browser/row_pane.h"

#include "output/escape.h"
#include "output/number.h"
#include <inttypes.h>

#define ROWS_MEASURED 200
#define WIDEST_COLUMN 24

static void forget_rows(struct row_pane *rows)
{
	branches_free(&rows->branches);
	row_table_free(&rows->own_rows);
	rows->own_rows = (struct row_table){ 0 };
	vector_free(&rows->zoomed.events);
	vector_free(&rows->zoomed.stacks);
	rows->lines.count = 0;
}

void row_pane_free(struct row_pane *rows)
{
	forget_rows(rows);
	vector_free(&rows->lines);
	annotator_free(&rows->annotator);
	text_free(&rows->comm);
	text_free(&rows->dso);
	text_free(&rows->filter);
	text_free(&rows->wanted_keys);
	pane_free(&rows->pane);
}

static bool find_name(const struct named_stacks *named, const struct text *name, uint32_t *id)
{
	return intern_find(&named->places.names, name->data, name->length, id);
}

static struct pmukit_error *zoom(struct row_pane *rows)
{
	const struct named_stacks *all = &rows->report->named;
	struct named_stacks *zoomed = &rows->zoomed;
	uint32_t comm = 0, dso = 0;
	bool exists = (!rows->comm.length || find_name(all, &rows->comm, &comm)) &&
	              (!rows->dso.length || find_name(all, &rows->dso, &dso));

	*zoomed = (struct named_stacks){ .sites = all->sites,
		                         .waits = all->waits,
		                         .places = all->places };
	vector_for_each(event, &all->events) {
		struct stack_span stacks = stacks_of_event(all, event);
		struct event_total total = { event->name, .whole = event->whole,
			                     .first_stack = zoomed->stacks.count };

		vector_for_each(stack, &stacks) {
			if (!exists || (rows->comm.length && stack->comm != comm) ||
			    (rows->zooms_tid && stack->tid != rows->tid) ||
			    (rows->dso.length &&
			     all->places.sites.items[stack->own_site].dso != dso))
				continue;
			TRY(vector_push(&zoomed->stacks, *stack));
			weight_add(&total.kept, stack->samples, stack->period);
			total.stack_count++;
		}
		TRY(vector_push(&zoomed->events, total));
	}
	return NULL;
}

static const char *cell_of(const struct row_pane *rows, const struct row *row, size_t key,
                           char buffer[KEY_TEXT_SIZE])
{
	return key_value_text(rows->order.keys[key], &rows->rows->named->places,
	                      row_value(rows->rows, row, key), buffer);
}

/* By the symbol, or if that is not shown by any column. */
static bool passes_filter(const struct row_pane *rows, const struct row *row)
{
	bool has_symbol = sort_order_has(&rows->order, KEY_SYMBOL);
	char buffer[KEY_TEXT_SIZE];

	for (size_t i = 0; rows->filter.length && i < rows->order.count; i++)
		if ((!has_symbol || rows->order.keys[i] == KEY_SYMBOL) &&
		    strcasestr(cell_of(rows, row, i, buffer), rows->filter.data))
			return true;
	return !rows->filter.length;
}

uint64_t row_pane_base(const struct row_pane *rows)
{
	const struct event_total *event = &rows->report->named.events.items[rows->event];

	return rows->report->settings.is_relative ? event->kept.period : event->whole.period;
}

static bool has_stacks(const struct row_pane *rows)
{
	return rows->report->settings.stacks.counting.detail == PROFILE_STACKS;
}

static void describe_branch(const struct row_pane *rows, const struct row_line *entry, size_t width,
                            struct text *line)
{
	const struct place_table *places = &rows->rows->named->places;
	char buffer[KEY_TEXT_SIZE];

	text_printf(line, "%*s%c %.2f%% %s ", (int)MIN(entry->depth * 2U, width / 2), "",
	            entry->is_open ? '-' : '+',
	            percent_of(entry->branch.period, row_pane_base(rows)),
	            entry->to_callers ? "<-" : "->");
	text_add_short_name(line, key_value_text(KEY_SYMBOL, places, entry->branch.place, buffer),
	                    width - MIN(width, line->length));
	text_add(line, places->places.items[entry->branch.place].is_inlined ? " (inlined)" : "");
}

static enum text_style describe(struct pane *pane, size_t index, struct text *line)
{
	const struct row_pane *rows = (const struct row_pane *)pane;
	const struct row_line *entry = &rows->lines.items[index];
	const struct row *row = &rows->rows->rows.items[entry->row];
	double own = percent_of(row->self.period, row_pane_base(rows));
	size_t width = pane->browser->screen.width;
	char buffer[KEY_TEXT_SIZE];

	if (entry->depth) {
		describe_branch(rows, entry, width, line);
		return STYLE_PLAIN;
	}
	text_add_char(line, (char)(!has_stacks(rows) ? ' ' : entry->is_open ? '-' : '+'));
	if (rows->rows->has_children)
		text_printf(line, "%7.2f%% ",
		            percent_of(row->children_period, row_pane_base(rows)));
	text_printf(line, "%7.2f%% ", own);
	for (size_t i = 0; i < rows->order.count; i++) {
		const struct place *place = sort_key_facts[rows->order.keys[i]].kind == VALUE_PLACE
		                                    ? &rows->rows->named->places.places
		                                               .items[row_value(rows->rows, row, i)]
		                                    : NULL;
		size_t used = visible_width(text_string(line)) + 1;
		size_t room =
			i + 1 < rows->order.count ? rows->widths[i] : width - MIN(width, used);
		AUTO_TEXT struct text cell = { 0 };

		if (place) {
			text_printf(&cell, "[%c] ", place->mode);
			text_add_short_name(&cell, cell_of(rows, row, i, buffer),
			                    room - MIN(room, cell.length));
			text_add(&cell, place->is_inlined ? " (inlined)" : "");
		} else {
			text_add(&cell, cell_of(rows, row, i, buffer));
		}
		text_add_char(line, ' ');
		used = text_add_within(line, text_string(&cell), room);
		text_printf(line, "%*s",
		            i + 1 < rows->order.count ? (int)(room + 1 - MIN(room, used)) : 0, "");
	}
	return style_of_share(own);
}

static void write_heading(struct row_pane *rows)
{
	struct text *heading = &rows->pane.heading;
	size_t widest = MIN(rows->pane.browser->screen.width / 5, WIDEST_COLUMN);
	char buffer[KEY_TEXT_SIZE];

	text_truncate(heading, 0);
	text_add(heading, rows->rows->has_children ? " Children     Self " : " Overhead ");
	for (size_t i = 0; i < rows->order.count; i++) {
		const char *title = sort_key_in(rows->order.keys[i], &rows->report->named).title;
		size_t width = 0;

		for (size_t line = 0; line < MIN(rows->lines.count, ROWS_MEASURED); line++)
			width = MAX(
				width,
				visible_width(cell_of(
					rows, &rows->rows->rows.items[rows->lines.items[line].row],
					i, buffer)));
		width += sort_key_facts[rows->order.keys[i]].kind == VALUE_PLACE ? strlen("[.] ")
		                                                                 : 0;
		rows->widths[i] = MAX(MIN(width, widest), strlen(title));
		text_printf(heading, " %-*s ", (int)rows->widths[i], title);
	}
}

void row_pane_write_title(struct row_pane *rows)
{
	const struct event_total *event = &rows->rows->named->events.items[rows->event];
	const struct top *top = rows->pane.browser->top;
	struct text *title = &rows->pane.title;

	text_truncate(title, 0);
	if (top)
		text_printf(title, "%s%s\n", rows->is_frozen ? "FROZEN  " : "",
		            text_string(&top->headline));
	if (top && top->metrics.length)
		text_printf(title, "%s\n", top->metrics.data);
	if (rows->report->settings.stacks.counting.is_wall_time)
		text_printf(title, "%.3f s of wall-clock time", (double)event->kept.period / 1e9);
	else
		text_printf(title, "%" PRIu64 " sample%s of %s", event->kept.samples,
		            event->kept.samples == 1 ? "" : "s", event->name);
	if (rows->comm.length)
		text_printf(title, ", thread %s", rows->comm.data);
	if (rows->zooms_tid)
		text_printf(title, " (%d)", rows->tid);
	if (rows->dso.length)
		text_printf(title, ", binary %s", rows->dso.data);
	if (rows->filter.length)
		text_printf(title, ", filter %s", rows->filter.data);
}

static bool orders_are_equal(const struct sort_order *a, const struct sort_order *b)
{
	return a->count == b->count && !memcmp(a->keys, b->keys, a->count * sizeof(*a->keys));
}

struct pmukit_error *row_pane_update(struct row_pane *rows)
{
	const struct report *report = rows->report;
	const struct named_stacks *named = &report->named;

	forget_rows(rows);
	if (!rows->order.count)
		rows->order = report->settings.order;
	for (size_t i = 0;
	     i <= named->events.count &&
	     (rows->event >= named->events.count || !named->events.items[rows->event].kept.samples);
	     i++)
		rows->event = i % named->events.count;
	if (rows->comm.length || rows->dso.length) {
		TRY(zoom(rows));
		named = &rows->zoomed;
	}
	rows->rows = &report->table;
	rows->own_rows.limit = report->table.limit;
	if (named != &report->named || !orders_are_equal(&rows->order, &report->table.order)) {
		TRY(row_table_build(&rows->own_rows, named, &rows->order,
		                    report->settings.children));
		rows->rows = &rows->own_rows;
	}
	rows->branches.named = named;
	vector_for_each(row, &rows->rows->rows)
		if (row->event == rows->event && passes_filter(rows, row))
			TRY(vector_push(&rows->lines,
			                (struct row_line){ .row = row - rows->rows->rows.items }));
	rows->pane.count = rows->lines.count;
	rows->pane.describe = describe;
	rows->pane.press = row_pane_press;
	write_heading(rows);
	row_pane_write_title(rows);
	return text_check(&rows->pane.title) ?: text_check(&rows->pane.heading);
}

/* The innermost frame that is the row's for its callers, and the outermost for its callees. -1 if
 * none is. */
static int32_t position_in_stack(const struct row_table *table, const struct row *row,
                                 const struct named_stack *stack, bool to_callers)
{
	const uint32_t *sites = &table->named->sites.items[stack->first];
	uint32_t group = table->site_groups[row->site];
	int32_t found = table->site_groups[stack->own_site] == group ? 0 : -1;

	if (!table->has_children && found)
		return -1;
	for (uint32_t i = 0; i < stack->depth; i++) {
		if (table->site_groups[sites[i]] != group)
			continue;
		found = (int32_t)i;
		if (to_callers || !table->has_children)
			break;
	}
	return found;
}

struct pmukit_error *row_pane_branch(struct row_pane *rows, const struct row_line *line,
                                     bool to_callers, struct branch *branch)
{
	const struct row_table *table = rows->rows;
	const struct row *row = &table->rows.items[line->row];
	bool is_of_frame = false;

	*branch = line->branch;
	for (size_t i = 0; i < rows->order.count; i++)
		is_of_frame |= sort_key_facts[rows->order.keys[i]].scope == SCOPE_FRAME;
	for (uint32_t at = table->context_starts[row->context];
	     !line->depth && at < table->context_starts[row->context + 1]; at++) {
		uint32_t index = table->stacks_by_context[at];
		const struct named_stack *stack = &table->named->stacks.items[index];
		int32_t position =
			is_of_frame ? position_in_stack(table, row, stack, to_callers) : 0;

		row_table_prefetch(table, at);
		if (position >= 0)
			TRY(branch_add_step(&rows->branches, branch, index,
			                    is_of_frame  ? position
			                    : to_callers ? -1
			                                 : (int32_t)stack->depth));
	}
	return NULL;
}
