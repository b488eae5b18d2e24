/* What the keys do to a report's rows. */
#include "browser/code_pane.h"
#include "browser/flame_pane.h"
#include "browser/row_pane.h"

/* Of the branch that is opened. */
#define LIGHTEST_BRANCH_SHOWN 1000

static struct row_line *chosen_line(struct row_pane *rows)
{
	return &rows->lines.items[rows->pane.cursor];
}

static const struct site *chosen_site(struct row_pane *rows)
{
	const struct row_line *line = chosen_line(rows);

	return &rows->rows->named->places.sites
	                .items[line->depth ? line->branch.site
	                                   : rows->rows->rows.items[line->row].site];
}

static void close_line(struct row_pane *rows, size_t index)
{
	struct row_line *lines = rows->lines.items;
	size_t end = index + 1;

	while (end < rows->lines.count && lines[end].depth > lines[index].depth)
		end++;
	memmove(lines + index + 1, lines + end, (rows->lines.count - end) * sizeof(*lines));
	rows->pane.count = rows->lines.count -= end - index - 1;
	lines[index].is_open = false;
}

/* A line with one child opens that too, since there is nothing to choose. */
static struct pmukit_error *open_line(struct row_pane *rows, size_t index, bool to_callers)
{
	AUTO_VECTOR struct branch_vector children = { 0 };
	struct branch branch;

	close_line(rows, index);
	do {
		struct row_line parent = rows->lines.items[index];

		TRY(row_pane_branch(rows, &parent, to_callers, &branch));
		TRY(branch_open(&rows->branches, branch, to_callers,
		                branch.period / LIGHTEST_BRANCH_SHOWN, &children));
		TRY(vector_reserve(&rows->lines, rows->lines.count + children.count));

		struct row_line *next = &rows->lines.items[++index];

		next[-1].is_open = true;
		next[-1].to_callers = to_callers;
		memmove(next + children.count, next, (rows->lines.count - index) * sizeof(*next));
		vector_for_each(child, &children)
			*next++ = (struct row_line){ parent.row, parent.depth + 1, false,
				                     to_callers, *child };
		rows->pane.count = rows->lines.count += children.count;
	} while (children.count == 1 && rows->lines.items[index].depth < UINT8_MAX);
	if (index == rows->pane.cursor + 1 && !children.count)
		text_add(&rows->pane.browser->message,
		         to_callers ? "It has no callers" : "It calls nothing that was sampled");
	return NULL;
}

static bool lacks_stacks(struct row_pane *rows)
{
	if (rows->report->settings.stacks.counting.detail == PROFILE_STACKS)
		return false;
	text_add(&rows->pane.browser->message, "There are no call stacks; record with -g");
	return true;
}

/* '+' opens callees where there are any, and otherwise callers. */
static struct pmukit_error *expand(struct row_pane *rows, int key)
{
	const struct row_line *line = chosen_line(rows);
	const struct row *row = &rows->rows->rows.items[line->row];
	bool to_callers = line->depth ? line->to_callers
	                              : key == '<' || (key != '>' &&
	                                               row->children_period == row->self.period);

	if (lacks_stacks(rows))
		return NULL;
	/* Rows that move could not be read. */
	rows->is_frozen = true;
	if (!line->is_open || (!line->depth && key != '+' && to_callers != line->to_callers))
		return open_line(rows, rows->pane.cursor, to_callers);
	close_line(rows, rows->pane.cursor);
	return NULL;
}

static struct pmukit_error *show_flame(struct row_pane *rows, bool of_all)
{
	const struct named_stacks *named = rows->rows->named;
	const struct event_total *event = &named->events.items[rows->event];
	struct branch root = { 0 };
	char buffer[KEY_TEXT_SIZE];
	const char *name = "all";

	if (lacks_stacks(rows))
		return NULL;
	for (uint32_t i = event->first_stack; of_all && i < event->first_stack + event->stack_count;
	     i++)
		TRY(branch_add_step(&rows->branches, &root, i,
		                    (int32_t)named->stacks.items[i].depth));
	if (!of_all)
		TRY(row_pane_branch(rows, chosen_line(rows), false, &root));
	if (!of_all && (chosen_line(rows)->depth || sort_order_has(&rows->order, KEY_SYMBOL)))
		name = key_value_text(KEY_SYMBOL, &named->places, chosen_site(rows)->place, buffer);
	return browse_flame(rows->pane.browser, &rows->branches, root, name, row_pane_base(rows));
}

/* Of a hybrid CPU's events, that of the kind of core that has the most. */
static uint32_t recorded_event(const struct report *report, uint32_t event)
{
	const struct hybrid_part *best = NULL;

	vector_for_each(part, &report->hybrid.parts)
		if (report->settings.merges_cores && part->merged == event &&
		    (!best || part->recorded.kept.period > best->recorded.kept.period))
			best = part;
	return best ? (uint32_t)(best - report->hybrid.parts.items) : event;
}

static struct pmukit_error *show_code(struct row_pane *rows)
{
	const struct place *place =
		&rows->rows->named->places.places.items[chosen_site(rows)->place];
	AUTO(annotation_free) struct annotation annotation = { 0 };
	struct browser *browser = rows->pane.browser;

	if (!chosen_line(rows)->depth && !sort_order_has(&rows->order, KEY_SYMBOL))
		return error_new(PMUKIT_INVALID, "Sort by symbol to annotate");
	if (!rows->annotator.profile)
		return error_new(PMUKIT_INVALID,
		                 "Wall-clock time cannot be annotated; w goes back to samples");
	if (place->is_inlined)
		return error_new(PMUKIT_INVALID, "It was inlined: annotate its caller");
	screen_say("Reading the code...");
	TRY(annotate(&rows->annotator, place, recorded_event(rows->report, rows->event),
	             (struct thread_choice){ rows->comm.length ? rows->comm.data : NULL,
	                                     rows->zooms_tid, rows->tid },
	             &annotation));
	TRY(notices_add_all(rows->annotator.notices,
	                    symbol_store_notices(rows->annotator.analysis->symbols)));
	return browse_code(browser, &annotation);
}

static bool find_value(struct row_pane *rows, enum sort_key key, uint64_t *value)
{
	for (size_t i = 0; i < rows->order.count; i++) {
		if (rows->order.keys[i] == key) {
			*value = row_value(rows->rows,
			                   &rows->rows->rows.items[chosen_line(rows)->row], i);
			return true;
		}
	}
	return false;
}

static struct pmukit_error *zoom_thread(struct row_pane *rows)
{
	const struct row_table *table = rows->rows;
	uint64_t value;

	if (!find_value(rows, KEY_COMM, &value) && !find_value(rows, KEY_TID, &value))
		return error_new(PMUKIT_INVALID, "Sort by comm or tid to zoom into a thread");

	uint32_t context = table->rows.items[chosen_line(rows)->row].context;
	const struct named_stack *stack =
		&table->named->stacks
			 .items[table->stacks_by_context[table->context_starts[context]]];

	text_add(&rows->comm, name_of_id(&table->named->places, stack->comm));
	rows->zooms_tid = sort_order_has(&rows->order, KEY_TID);
	rows->tid = stack->tid;
	return NULL;
}

/* Whether the stacks were counted finely enough for that order. */
static bool can_sort_by(const struct report_settings *settings, const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++) {
		enum sort_key key = order->keys[i];
		bool is_always_there =
			key == KEY_COMM || (settings->stacks.counting.detail != PROFILE_TOTALS &&
		                            (key == KEY_DSO || key == KEY_SYMBOL));

		if (!is_always_there && !sort_order_has(&settings->order, key))
			return false;
	}
	return true;
}

static struct pmukit_error *count_anew(struct row_pane *rows)
{
	if (rows->pane.browser->top || !rows->annotator.analysis->header->file_size)
		return error_new(PMUKIT_INVALID,
		                 "That takes counting the samples again, which needs a file");
	screen_say("Reading...");
	rows->pane.is_done = true;
	return NULL;
}

static struct pmukit_error *sort_again(struct row_pane *rows)
{
	AUTO_TEXT struct text keys = { 0 };
	struct sort_order order;

	TRY(pane_ask(&rows->pane, "Sort keys, such as dso,symbol", &keys));
	if (!keys.length)
		return NULL;
	TRY(sort_order_parse(keys.data, NULL, &order));
	if (can_sort_by(&rows->report->settings, &order)) {
		rows->order = order;
		return NULL;
	}
	TRY(count_anew(rows));
	text_add(&rows->wanted_keys, keys.data);
	return NULL;
}

static struct pmukit_error *offer_menu(struct row_pane *rows, int *key)
{
	static const char *const actions[] = {
		"a  Annotate",
		"<  Expand its callers",
		">  Expand its callees",
		"t  Zoom into its thread, or out",
		"d  Zoom into its binary, or out",
		"f  Show a flame graph of what it calls",
	};
	size_t choice;

	TRY(browse_lines(rows->pane.browser, "What to do with this row?", actions,
	                 ARRAY_SIZE(actions), &choice));
	*key = choice < ARRAY_SIZE(actions) ? actions[choice][0] : NO_KEY;
	return NULL;
}

/* Sets `*changes_rows` if they are to be made again. */
static struct pmukit_error *act(struct row_pane *rows, int key, bool *changes_rows)
{
	const struct named_stacks *named = &rows->report->named;
	bool has_row = rows->pane.count;

	switch (key) {
	case '+':
	case '<':
	case '>':
		return has_row ? expand(rows, key) : NULL;
	case 'a':
		return has_row ? show_code(rows) : NULL;
	case 'f':
	case 'F':
		return show_flame(rows, key == 'F' || !has_row);
	case 'w':
		if (!recording_has_wall_time(rows->annotator.analysis->header))
			return error_new(PMUKIT_INVALID,
			                 "There is no wall-clock time; record with --off-cpu");
		TRY(count_anew(rows));
		rows->wants_other_time = true;
		return NULL;
	case 't':
		if (!rows->comm.length && has_row) {
			TRY(zoom_thread(rows));
		} else {
			text_truncate(&rows->comm, 0);
			rows->zooms_tid = false;
		}
		break;
	case 'd':
		if (rows->dso.length || !has_row)
			text_truncate(&rows->dso, 0);
		else if (sort_order_has(&rows->order, KEY_DSO) ||
		         sort_order_has(&rows->order, KEY_SYMBOL))
			text_add(&rows->dso, name_of_id(&named->places, chosen_site(rows)->dso));
		else
			return error_new(PMUKIT_INVALID,
			                 "Sort by dso or symbol to zoom into a binary");
		break;
	case '/':
		TRY(pane_ask(&rows->pane, "Show symbols with", &rows->filter));
		break;
	case 's':
		TRY(sort_again(rows));
		break;
	case '\t':
		for (size_t left = named->events.count; left--;) {
			rows->event = (rows->event + 1) % named->events.count;
			if (named->events.items[rows->event].kept.samples)
				break;
		}
		break;
	default:
		return NULL;
	}
	*changes_rows = true;
	return NULL;
}

struct pmukit_error *row_pane_press(struct pane *pane, int *key)
{
	struct row_pane *rows = (struct row_pane *)pane;
	bool changes_rows = false, was_frozen = rows->is_frozen;

	if (pane->count && (*key == ENTER_KEY || *key == RIGHT_KEY)) {
		*key = '+';
		if (!chosen_line(rows)->depth)
			TRY(offer_menu(rows, key));
	}
	/* These undo the latest kind of narrowing, and never quit. */
	if (*key == LEFT_KEY || *key == ESCAPE_KEY) {
		text_truncate(rows->filter.length ? &rows->filter
		              : rows->dso.length  ? &rows->dso
		                                  : &rows->comm,
		              0);
		rows->zooms_tid &= rows->comm.length > 0;
		changes_rows = true;
		*key = NO_KEY;
	}
	rows->is_frozen ^= *key == 'z';
	if (*key == 'S' && pane->browser->top) {
		screen_say("Saving...");
		TRY(browser_show_error(pane->browser,
		                       top_save(pane->browser->top, &pane->browser->message)));
	}
	TRY(browser_show_error(pane->browser, act(rows, *key, &changes_rows)));
	if (rows->is_frozen != was_frozen)
		row_pane_write_title(rows);
	if (!changes_rows || pane->is_done)
		return NULL;
	pane->cursor = 0;
	return row_pane_update(rows);
}
