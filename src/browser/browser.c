#include "browser/browser.h"

#include "browser/code_pane.h"
#include "browser/row_pane.h"
#include "output/number.h"

#define ROW_HELP \
	"Enter      Choose what to do with the row\n" \
	"+          Expand or collapse; < is for its callers, > for its callees\n" \
	"a          Annotate the function\n" \
	"t, d       Zoom into the thread or the binary, and out again\n" \
	"/          Show only some symbols. Escape undoes a filter or a zoom\n" \
	"s          Sort by other keys\n" \
	"Tab        Go to the next event\n" \
	"F, f       A flame graph of everything, or of what the row calls\n"

struct pmukit_error *browse_report(struct browser *browser, enum color_choice color,
                                   struct report *report, struct analysis *analysis,
                                   struct recount *recount)
{
	AUTO(row_pane_free)
	struct row_pane rows = { { browser,
		                   .keys = "Enter menu  + expand  a annotate  t d zoom  / filter  "
		                           "s sort  q quit  ? keys",
		                   .help = ROW_HELP
		                   "w          Switch between samples and wall-clock time" },
		                 report,
		                 { analysis, report->profile, report->notices, .objects = NULL },
		                 .event = 0 };

	browser->notices = report->notices;
	TRY(screen_open(&browser->screen, color));
	TRY(row_pane_update(&rows));
	TRY(pane_run(&rows.pane));
	text_truncate(&recount->keys, 0);
	text_add(&recount->keys, text_string(&rows.wanted_keys));
	recount->other_time = rows.wants_other_time;
	return text_check(&recount->keys);
}

static struct pmukit_error *keep_up(struct browser *browser)
{
	TRY(top_step(browser->top, 0));
	browser->is_quitting |= browser->top->supervisor.interruption;
	return NULL;
}

static struct pmukit_error *refresh(struct pane *pane, bool *has_changed)
{
	struct row_pane *rows = (struct row_pane *)pane;

	if (rows->is_frozen || !top_is_due(pane->browser->top))
		return NULL;
	*has_changed = true;
	return top_refresh(pane->browser->top) ?: row_pane_update(rows);
}

struct pmukit_error *browse_top(struct top *top, enum color_choice color)
{
	AUTO(browser_free)
	struct browser browser = { .notices = &top->notices, .keep_up = keep_up, .top = top };
	AUTO(row_pane_free)
	struct row_pane rows = {
		{ &browser,
		  .keys = "Enter menu  a annotate  t d zoom  / filter  z freeze  S save  q quit  ? "
		          "keys",
		  .help = ROW_HELP
		  "z          Freeze the screen, or let it go on. Expanding a row freezes it too\n"
		  "S          Save the recent past as a recording",
		  .tick = refresh },
		&top->report,
		{ &top->analysis, top->profile, &top->notices, .objects = NULL },
		.event = 0
	};

	TRY(screen_open(&browser.screen, color));
	TRY(top_refresh(top));
	TRY(row_pane_update(&rows));
	return pane_run(&rows.pane);
}

struct pmukit_error *browse_annotations(const struct annotations *annotations,
                                        const struct notices *notices, enum color_choice color)
{
	AUTO(browser_free) struct browser browser = { .notices = notices };
	AUTO_VECTOR struct string_vector lines = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	size_t choice = 0;

	TRY(screen_open(&browser.screen, color));
	if (annotations->count == 1)
		return browse_code(&browser, annotations->items);
	vector_for_each(each, annotations) {
		const char *line = arena_printf(&arena, "%6.2f%%  %s  %s  %s",
		                                percent_of(each->weight.period, each->event_period),
		                                each->event_name, each->binary->name, each->name);

		TRY_ALLOC(line);
		TRY(vector_push(&lines, line));
	}
	while (choice < lines.count && !browser.is_quitting) {
		TRY(browse_lines(&browser, "Which function?", lines.items, lines.count, &choice));
		if (choice < lines.count)
			TRY(browse_code(&browser, &annotations->items[choice]));
	}
	return NULL;
}
