#include "browser/pane.h"

#include "base/scan.h"
#include "output/escape.h"
#include "output/number.h"

#define TICK_MS 50
#define MOST_MESSAGE_ROWS 5
#define COMMON_HELP \
	"Up, Down, PgUp, PgDn, Home, End   Move; also k, j, b, Space, g and G\n" \
	"N          Show the notices\n" \
	"?, h       Show this\n" \
	"q, Left    Go back, or quit\n" \
	"Q          Quit"

void browser_free(struct browser *browser)
{
	screen_close(&browser->screen);
	text_free(&browser->message);
}

void browser_show_progress(void *browser, uint64_t bytes_read, uint64_t total)
{
	char message[32];

	(void)browser;
	snprintf(message, sizeof(message), "Reading... %.0f%%",
	         MIN(percent_of(bytes_read, total), 100));
	screen_say(message);
}

struct pmukit_error *browser_show_error(struct browser *browser, struct pmukit_error *error)
{
	if (!error || pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return error;
	text_add(&browser->message, pmukit_error_message(error));
	pmukit_error_free(error);
	return NULL;
}

void pane_free(struct pane *pane)
{
	text_free(&pane->title);
	text_free(&pane->heading);
}

/* As strsep() for lines, but it also breaks at a space to keep within the width. */
static char *take_line(char **rest, size_t width)
{
	char *line = *rest, *end = strchrnul(line, '\n');

	if ((size_t)(end - line) > width && width)
		end = memrchr(line + 1, ' ', width) ?: line + width + strcspn(line + width, " \n");
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return line;
}

/* An error ends in its remedy, so a message takes the rows that it needs. Returns how many. */
static size_t draw_last_rows(const struct pane *pane)
{
	const struct browser *browser = pane->browser;
	const struct screen *screen = &browser->screen;
	AUTO_FREE char *message = browser->message.length ? strdup(browser->message.data) : NULL;
	const char *rows[MOST_MESSAGE_ROWS] = { pane->keys };
	size_t count = !message;

	for (char *rest = message; rest && count < ARRAY_SIZE(rows);)
		rows[count++] = take_line(&rest, screen->width);
	for (size_t i = 0; i < count; i++)
		screen_put(screen, screen->height - count + i, 0, screen->width, STYLE_BAR,
		           rows[i]);
	return count;
}

static size_t draw_frame(struct pane *pane, size_t *top)
{
	struct screen *screen = &pane->browser->screen;
	const struct notices *notices = pane->browser->notices;
	AUTO_TEXT struct text line = { 0 };
	AUTO_FREE char *title = strdup(text_string(&pane->title));

	screen_clear(screen);
	*top = 0;
	for (char *rest = title; rest;)
		screen_put(screen, (*top)++, 0, screen->width, STYLE_BAR, strsep(&rest, "\n"));
	if (pane->heading.length)
		screen_put(screen, (*top)++, 0, screen->width, STYLE_HEADING, pane->heading.data);

	size_t bottom = draw_last_rows(pane);

	if (notices && notices->count && pane->help) {
		text_printf(&line, "%zu notice%s (N): %s", notices->count,
		            notices->count == 1 ? "" : "s", notices->items->line);
		screen_put(screen, screen->height - ++bottom, 0, screen->width, STYLE_WARNING,
		           text_string(&line));
	}
	return screen->height - MIN(screen->height, *top + bottom);
}

static struct pmukit_error *draw(struct pane *pane, size_t *page)
{
	const struct screen *screen = &pane->browser->screen;
	AUTO_TEXT struct text line = { 0 };
	size_t top, height = draw_frame(pane, &top);

	*page = MAX(height, 1);
	if (pane->draw)
		return pane->draw(pane, top, height);
	pane->cursor = MIN(pane->cursor, pane->count - !!pane->count);
	/* A jump shows its place in the middle, and a step scrolls by one. */
	if (pane->cursor + 1 < pane->first || pane->cursor > pane->first + *page)
		pane->first = pane->cursor - MIN(pane->cursor, *page / 2);
	pane->first = MIN(pane->first, pane->cursor);
	pane->first = MAX(pane->first, pane->cursor + 1 - MIN(pane->cursor + 1, *page));
	pane->first = MIN(pane->first, pane->count - MIN(pane->count, *page));
	for (size_t row = 0, index = pane->first; row < height && index < pane->count;
	     row++, index++) {
		text_truncate(&line, 0);

		enum text_style style = pane->describe(pane, index, &line);

		screen_put(screen, top + row, 0, screen->width,
		           index == pane->cursor ? STYLE_CHOSEN : style, text_string(&line));
	}
	return text_check(&line);
}

struct lines_pane {
	struct pane pane;
	const char *const *lines;
	size_t choice;
};

static enum text_style describe_line(struct pane *pane, size_t index, struct text *line)
{
	text_printf(line, " %s", ((struct lines_pane *)pane)->lines[index]);
	return STYLE_PLAIN;
}

static struct pmukit_error *choose_line(struct pane *pane, int *key)
{
	if (*key == ENTER_KEY || *key == RIGHT_KEY) {
		((struct lines_pane *)pane)->choice = pane->cursor;
		pane->is_done = true;
	}
	return NULL;
}

struct pmukit_error *browse_lines(struct browser *browser, const char *title,
                                  const char *const *lines, size_t count, size_t *choice)
{
	struct lines_pane list = { { browser, .keys = choice ? "Enter choose  q back" : "q back",
		                     .count = count, .describe = describe_line,
		                     .press = choose_line },
		                   lines,
		                   count };

	text_add(&list.pane.title, title);

	struct pmukit_error *error = pane_run(&list.pane);

	pane_free(&list.pane);
	if (choice)
		*choice = list.choice;
	return error;
}

/* Each of its lines is wrapped at spaces. */
static struct pmukit_error *browse_text(struct browser *browser, const char *title,
                                        struct text *text)
{
	AUTO_VECTOR struct string_vector lines = { 0 };
	size_t width = MAX(browser->screen.width, 20) - 2;

	TRY(text_check(text));
	for (char *rest = text->data; rest;)
		TRY(vector_push(&lines, take_line(&rest, width)));
	return browse_lines(browser, title, lines.items, lines.count, NULL);
}

static struct pmukit_error *explain(struct pane *pane, bool keys)
{
	const struct notices *notices = pane->browser->notices;
	AUTO_TEXT struct text text = { 0 };

	if (keys)
		text_printf(&text, "%s\n" COMMON_HELP, pane->help);
	else if (!notices || !notices->count)
		text_add(&text, "There are none.");
	else
		vector_for_each(notice, notices)
			text_printf(&text, "%s\n\n", notice->line);
	return browse_text(pane->browser, keys ? "Keys" : "Notices", &text);
}

static struct pmukit_error *press_common(struct pane *pane, int key, size_t page)
{
	if (key == UP_KEY || key == 'k' || key == PAGE_UP_KEY || key == 'b')
		pane->cursor -= MIN(pane->cursor, key == UP_KEY || key == 'k' ? 1 : page);
	else if (key == DOWN_KEY || key == 'j' || key == PAGE_DOWN_KEY || key == ' ')
		pane->cursor += key == DOWN_KEY || key == 'j' ? 1 : page;
	else if (key == HOME_KEY || key == 'g' || key == END_KEY || key == 'G')
		pane->cursor = key == HOME_KEY || key == 'g' ? 0 : pane->count;
	else if (pane->help && (key == '?' || key == 'h' || key == 'N'))
		return explain(pane, key != 'N');
	pane->is_done |= key == 'q' || key == LEFT_KEY || key == ESCAPE_KEY;
	pane->browser->is_quitting |= key == 'Q';
	return NULL;
}

static struct pmukit_error *wait_for_key(struct browser *browser, int *key)
{
	*key = screen_key(browser->keep_up ? TICK_MS : -1);
	browser->is_quitting |= *key == HUNG_UP;
	return browser->keep_up ? browser->keep_up(browser) : NULL;
}

static void erase_character(struct text *text)
{
	size_t length = text->length;

	while (length && (text->data[--length] & 0xc0) == 0x80)
		;
	text_truncate(text, length);
}

struct pmukit_error *pane_ask(struct pane *pane, const char *question, struct text *answer)
{
	struct browser *browser = pane->browser;
	size_t page;

	text_truncate(answer, 0);
	for (int key = RESIZED; key != ENTER_KEY && key != ESCAPE_KEY && !browser->is_quitting;) {
		if (key != NO_KEY) {
			text_printf(&browser->message, "%s: %s_", question, text_string(answer));
			TRY(draw(pane, &page));
			text_truncate(&browser->message, 0);
		}
		TRY(wait_for_key(browser, &key));
		if (key == ESCAPE_KEY || browser->is_quitting)
			text_truncate(answer, 0);
		else if (key == BACKSPACE_KEY)
			erase_character(answer);
		else if (key >= ' ' && key <= UINT8_MAX)
			text_add_char(answer, (char)key);
	}
	return text_check(answer);
}

struct pmukit_error *pane_run(struct pane *pane)
{
	struct browser *browser = pane->browser;
	bool has_changed = true;
	size_t page = 1;
	int key;

	while (!pane->is_done && !browser->is_quitting) {
		if (has_changed)
			TRY(draw(pane, &page));
		TRY(wait_for_key(browser, &key));
		has_changed = key != NO_KEY;
		if (has_changed && key != RESIZED)
			text_truncate(&browser->message, 0);
		if (has_changed && pane->press)
			TRY(pane->press(pane, &key));
		TRY(press_common(pane, key, page));
		if (pane->tick)
			TRY(pane->tick(pane, &has_changed));
	}
	return NULL;
}

/* Copies the name without what lies within those brackets. */
static void add_without(struct text *text, const char *name, char opening, char closing)
{
	int depth = 0;

	for (const char *at = name; *at; at++) {
		const char *symbols = skip_prefix(at, "operator");
		size_t length =
			symbols ? symbols - at +
					  (skip_prefix(symbols, "()") ? 2 : strspn(symbols, "<>=-"))
				: 0;

		/* Their brackets are part of the name. */
		if (length && !depth) {
			text_add_bytes(text, at, length);
			at += length - 1;
			continue;
		}
		depth -= *at == closing && depth;
		if (!depth)
			text_add_char(text, *at);
		depth += *at == opening;
	}
}

void text_add_short_name(struct text *text, const char *name, size_t width)
{
	AUTO_TEXT struct text plain = { 0 };
	AUTO_TEXT struct text bare = { 0 };

	if (visible_width(name) > width) {
		add_without(&plain, name, '<', '>');
		name = text_string(&plain);
	}
	if (visible_width(name) > width) {
		add_without(&bare, name, '(', ')');
		name = text_string(&bare);
	}

	const char *rest = name;

	for (const char *scope;
	     visible_width(rest) + (rest != name ? 2 : 0) > width && (scope = strstr(rest, "::"));)
		rest = scope + 2;
	text_printf(text, "%s%s", rest != name ? ".." : "", rest);
}
