/* The data of mem and c2c as an outline: objects or cache lines, then their fields, then their
 * code. */
#include "browser/browser.h"

#include "memory/report_table.h"
#include "output/number.h"
#include <inttypes.h>

enum {
	OBJECTS,
	FIELDS,
	CODE,
	OUTLINE_LEVELS
};

struct outline_item {
	const char *label;
	double percent; /* Negative for none. */
	unsigned depth;
	bool is_open;
};

struct outline {
	struct pane pane;
	struct browser browser;
	VECTOR(struct outline_item) items; /* Each is followed by those below it. */
	VECTOR(size_t) shown;
	struct text filter;
	struct arena arena;
};

static void outline_free(struct outline *outline)
{
	vector_free(&outline->items);
	vector_free(&outline->shown);
	text_free(&outline->filter);
	arena_free(&outline->arena);
	pane_free(&outline->pane);
	browser_free(&outline->browser);
}

static PRINTF_LIKE(4, 5) struct pmukit_error *add_item(struct outline *outline, unsigned depth,
                                                       double percent, const char *format, ...)
{
	struct outline_item item = { .percent = percent, .depth = depth };
	va_list arguments;

	va_start(arguments, format);
	item.label = arena_vprintf(&outline->arena, format, arguments);
	va_end(arguments);
	TRY_ALLOC(item.label);
	return vector_push(&outline->items, item);
}

static struct pmukit_error *list_shown(struct outline *outline)
{
	unsigned deepest = 0;

	outline->shown.count = 0;
	vector_for_each(item, &outline->items) {
		bool passes = item->depth || strcasestr(item->label, text_string(&outline->filter));

		if (item->depth > deepest)
			continue;
		deepest = item->depth + (item->is_open && passes);
		if (passes)
			TRY(vector_push(&outline->shown, item - outline->items.items));
	}
	outline->pane.count = outline->shown.count;
	return NULL;
}

static enum text_style describe(struct pane *pane, size_t index, struct text *line)
{
	const struct outline *outline = (const struct outline *)pane;
	const struct outline_item *item = &outline->items.items[outline->shown.items[index]];
	bool has_more = item < vector_last(&outline->items) && item[1].depth > item->depth;

	text_printf(line, "%*s%c ", (int)item->depth * 2, "",
	            !has_more       ? ' '
	            : item->is_open ? '-'
	                            : '+');
	if (item->percent >= 0)
		text_printf(line, "%6.2f%%  ", item->percent);
	text_add_short_name(line, item->label,
	                    pane->browser->screen.width -
	                            MIN(pane->browser->screen.width, line->length));
	return style_of_share(item->percent);
}

static struct pmukit_error *press(struct pane *pane, int *key)
{
	struct outline *outline = (struct outline *)pane;

	if (pane->count && (*key == ENTER_KEY || *key == '+' || *key == RIGHT_KEY))
		outline->items.items[outline->shown.items[pane->cursor]].is_open ^= true;
	if (*key == ESCAPE_KEY)
		text_truncate(&outline->filter, 0);
	if (*key == '/')
		TRY(pane_ask(pane, "Show rows with", &outline->filter));
	*key = *key == LEFT_KEY || *key == ESCAPE_KEY ? NO_KEY : *key;
	return list_shown(outline);
}

static struct pmukit_error *browse(struct outline *outline, const struct notices *notices,
                                   enum color_choice color)
{
	struct pane *pane = &outline->pane;

	outline->browser.notices = notices;
	pane->browser = &outline->browser;
	pane->keys = "Enter or + expand  / filter  q quit  ? keys";
	pane->help = "Enter, +   Show the fields, and then the code that uses one\n/          Show "
		     "only some rows. Escape undoes it";
	pane->describe = describe;
	pane->press = press;
	TRY(list_shown(outline));
	TRY(screen_open(&outline->browser.screen, color));
	return pane_run(pane);
}

struct pmukit_error *mem_report_choose_outline(struct mem_report *report)
{
	static const struct sort_order orders[OUTLINE_LEVELS] = {
		{ { KEY_OBJECT }, 1 },
		{ { KEY_OBJECT, KEY_FIELD }, 2 },
		{ { KEY_OBJECT, KEY_FIELD, KEY_SRCLINE, KEY_SYMBOL }, 4 },
	};

	report->options.by_wait = true;
	report->is_overview = false;
	report->profile.view_count = OUTLINE_LEVELS;
	for (size_t i = 0; i < OUTLINE_LEVELS; i++)
		report->profile.views[i].order = orders[i];
	return NULL;
}

/* The rows of each level, each with a list of those below it. */
struct mem_levels {
	struct mem_row_span rows[OUTLINE_LEVELS];
	struct mem_links {
		size_t first_child, next; /* Plus one. */
	} * links[OUTLINE_LEVELS];
	const struct mem_event *event;
	const struct mem_view *views;
};

static void read_key(const struct mem_levels *levels, unsigned level, size_t index,
                     uint64_t key[CODE])
{
	for (size_t i = 0; i < MIN(level + 1, CODE); i++)
		key[i] = row_value(&levels->views[level].table,
		                   levels->rows[level].rows[index]->row, i);
}

static struct pmukit_error *link_level(struct outline *outline, struct mem_levels *levels,
                                       unsigned level)
{
	AUTO(intern_table_free) struct intern_table parents = { 0 };
	size_t key_size = level * sizeof(uint64_t);
	uint64_t key[CODE];
	uint32_t id;

	TRY_ALLOC(levels->links[level] =
	                  ARENA_NEW(&outline->arena, struct mem_links, levels->rows[level].count));
	for (size_t i = 0; level && i < levels->rows[level - 1].count; i++) {
		read_key(levels, level - 1, i, key);
		TRY(intern_add(&parents, key, key_size, &id));
	}
	for (size_t i = levels->rows[level].count; level && i--;) {
		read_key(levels, level, i, key);
		if (!intern_find(&parents, key, key_size, &id))
			continue;
		levels->links[level][i].next = levels->links[level - 1][id].first_child;
		levels->links[level - 1][id].first_child = i + 1;
	}
	return NULL;
}

static struct pmukit_error *add_mem_row(struct outline *outline, const struct mem_levels *levels,
                                        unsigned level, size_t index, unsigned indent)
{
	const struct mem_row *row = levels->rows[level].rows[index];
	const struct mem_cost *all = &levels->event->cost;
	double percent = all->wait ? 100 * row->cost.wait / all->wait
	                           : percent_of(row->cost.period, all->period);
	char latency[32] = "", first[NUMBER_SIZE], second[NUMBER_SIZE];

	if (row->latency.count)
		snprintf(latency, sizeof(latency), "  (%.0f cycles)", row->latency.mean);
	TRY(add_item(
		outline, indent + level, percent, "%s%s%s%s",
		mem_value_text(&levels->views[level], row, level, first), level == CODE ? "  " : "",
		level == CODE ? mem_value_text(&levels->views[level], row, level + 1, second) : "",
		latency));
	for (size_t child = levels->links[level][index].first_child; child;
	     child = levels->links[level + 1][child - 1].next)
		TRY(add_mem_row(outline, levels, level + 1, child - 1, indent));
	return NULL;
}

struct pmukit_error *browse_memory(const struct mem_report *report, const struct notices *notices,
                                   enum color_choice color)
{
	static const char *const methods[] = { [ACCESS_HARDWARE] = "memory accesses",
		                               [ACCESS_TIMER] =
		                                       "an estimate of time, from timer samples",
		                               [ACCESS_FIRST_TOUCH] =
		                                       "first touches, from page faults" };
	const struct mem_profile *profile = &report->profile;
	AUTO(outline_free) struct outline outline = { .pane.count = 0 };
	size_t events = 0;

	vector_for_each(event, &profile->events)
		events += event->cost.samples > 0;
	text_add(&outline.pane.title, "Objects, their fields, and the code that uses them");
	vector_for_each(event, &profile->events) {
		struct mem_levels levels = { .event = event, .views = profile->views };
		const char *share =
			event->cost.wait ? "shares of the waiting" : methods[event->method];

		if (!event->cost.samples)
			continue;
		if (events > 1) {
			TRY(add_item(&outline, 0, -1, "%" PRIu64 " samples of %s: %s",
			             event->cost.samples, event->name, share));
			vector_last(&outline.items)->is_open = true;
		} else {
			text_printf(&outline.pane.heading, "%" PRIu64 " samples of %s: %s",
			            event->cost.samples, event->name, share);
		}
		for (unsigned level = 0; level < OUTLINE_LEVELS; level++) {
			levels.rows[level] = mem_view_rows(&profile->views[level],
			                                   event - profile->events.items);
			TRY(link_level(&outline, &levels, level));
		}
		for (size_t i = 0; i < levels.rows[OBJECTS].count; i++)
			TRY(add_mem_row(&outline, &levels, OBJECTS, i, events > 1));
	}
	return browse(&outline, notices, color);
}

static struct pmukit_error *add_offset(struct outline *outline, const struct sharing *sharing,
                                       const struct shared_offset *offset)
{
	const struct sharing_counts *counts = &offset->counts;

	TRY(add_item(outline, FIELDS, percent_of(counts->weight, sharing->total_weight),
	             "+%u %s: %" PRIu64 " reads, %" PRIu64 " writes, %zu thread%s", offset->offset,
	             offset->place.field ?: offset->place.object->name, counts->reads,
	             counts->writes, offset->threads.count, offset->threads.count == 1 ? "" : "s"));
	vector_for_each(code, &offset->code)
		TRY(code->file ? add_item(outline, CODE, -1, "%s:%u  %s", basename(code->file),
		                          code->line, code->symbol ?: "")
		               : add_item(outline, CODE, -1, "%s", code->symbol ?: "[unknown]"));
	return NULL;
}

struct pmukit_error *browse_sharing(const struct sharing *sharing, const struct notices *notices,
                                    enum color_choice color)
{
	AUTO(outline_free) struct outline outline = { .pane.count = 0 };

	text_add(&outline.pane.title,
	         "Contended cache lines, their fields, and the code that uses them");
	text_add(&outline.pane.heading,
	         sharing->basis == BASIS_HITM
	                 ? "Shares of the loads that found the line in another core's cache"
	                 : "Estimated shares of time, from timer samples");
	vector_for_each(line, &sharing->lines) {
		TRY(add_item(&outline, OBJECTS,
		             percent_of(line->counts.weight, sharing->total_weight),
		             "%s  %s  line 0x%" PRIx64 ", %zu threads",
		             sharing_verdict_name(line->verdict), line->object->name, line->address,
		             line->threads.count));
		vector_for_each(offset, &line->offsets)
			TRY(add_offset(&outline, sharing, offset));
		if (line->advice)
			TRY(add_item(&outline, FIELDS, -1, "%s", line->advice));
	}
	return browse(&outline, notices, color);
}
