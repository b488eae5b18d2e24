#include "browser/screen.h"

#include "output/escape.h"
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#undef COLOR_RED
#undef COLOR_GREEN
#define NCURSES_NOMACROS
#include <curses.h>

#define ESCAPE_DELAY_MS 25

enum {
	RED_PAIR = 1,
	GREEN_PAIR,
	YELLOW_PAIR
};

/* From term.h, whose macros take hundreds of ordinary words. */
extern int setupterm(const char *name, int fd, int *status);
extern struct term *set_curterm(struct term *terminal);
extern int del_curterm(struct term *terminal);

bool screen_is_available(void)
{
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;

	const char *move_cursor = tigetstr("cup");

	del_curterm(set_curterm(NULL));
	return move_cursor && move_cursor != (char *)-1;
}

/* ncurses does the same for SIGINT and SIGTERM, but then exits with 1. */
static void give_back_and_die(int number)
{
	endwin(); // NOLINT(bugprone-signal-handler,cert-sig30-c): nothing runs after it.
	raise(number);
}

struct pmukit_error *screen_open(struct screen *screen, enum color_choice color)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGSEGV, SIGBUS, SIGABRT };
	struct sigaction earlier;

	if (screen->terminal)
		return NULL;
	/* Only for the widths of characters: numbers stay as they are everywhere. */
	setlocale(LC_CTYPE, "");
	array_for_each(number, fatal)
		if (!sigaction(*number, NULL, &earlier) && earlier.sa_handler == SIG_DFL)
			sigaction(*number,
			          &(struct sigaction){ .sa_handler = give_back_and_die,
			                               .sa_flags = (int)SA_RESETHAND },
			          NULL);
	screen->terminal = (void *)newterm(NULL, stdout, stdin);
	if (!screen->terminal)
		return error_new(PMUKIT_UNSUPPORTED, "cannot use this terminal; add --stdio");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen->has_color = terminal_of(stdout, color).has_color && has_colors() &&
	                    start_color() == OK && use_default_colors() == OK;
	if (screen->has_color) {
		init_pair(RED_PAIR, COLOR_RED, -1);
		init_pair(GREEN_PAIR, COLOR_GREEN, -1);
		init_pair(YELLOW_PAIR, COLOR_YELLOW, -1);
	}
	screen_clear(screen);
	return NULL;
}

void screen_close(struct screen *screen)
{
	if (!screen->terminal)
		return;
	endwin();
	screen->terminal = NULL;
	setlocale(LC_CTYPE, "C");
}

void screen_clear(struct screen *screen)
{
	werase(stdscr);
	screen->height = MAX(LINES, 0);
	screen->width = MAX(COLS, 0);
}

static int attributes_of(const struct screen *screen, enum text_style style)
{
	static const int plain[] = { [STYLE_BAR] = A_REVERSE,
		                     [STYLE_CHOSEN] = A_REVERSE | A_BOLD,
		                     [STYLE_HOT] = A_BOLD,
		                     [STYLE_HEADING] = A_BOLD | A_UNDERLINE,
		                     [STYLE_WARNING] = A_BOLD };
	static const int pairs[] = {
		[STYLE_HOT] = RED_PAIR, [STYLE_WARM] = GREEN_PAIR, [STYLE_WARNING] = YELLOW_PAIR
	};

	return screen->has_color && pairs[style] ? COLOR_PAIR(pairs[style]) : plain[style];
}

void screen_put(const struct screen *screen, size_t row, size_t column, size_t width,
                enum text_style style, const char *text)
{
	AUTO_TEXT struct text shown = { 0 };

	if (row >= screen->height || column >= screen->width)
		return;
	width = MIN(width, screen->width - column);
	text_add_visible(&shown, text);
	/* Without UTF-8, a mark stands for each character beyond ASCII. */
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
		size_t kept = 0;

		for (size_t i = 0; i < shown.length; i++)
			if ((shown.data[i] & 0xc0) != 0x80)
				shown.data[kept++] =
					(char)(shown.data[i] & 0x80 ? '?' : shown.data[i]);
		text_truncate(&shown, kept);
	}
	wattrset(stdscr, attributes_of(screen, style));
	mvwhline(stdscr, (int)row, (int)column, ' ' | attributes_of(screen, style), (int)width);
	wmove(stdscr, (int)row, (int)column);
	for (const char *at = text_string(&shown); *at;) {
		wchar_t character;
		int size = mbtowc(&character, at, MB_CUR_MAX),
		    columns = size > 0 ? wcwidth(character) : -1;

		if ((size_t)MAX(columns, 1) > width)
			break;
		waddnstr(stdscr, columns < 0 ? "?" : at, columns < 0 ? 1 : size);
		width -= columns < 0 ? 1 : columns;
		at += MAX(size, 1);
	}
}

void screen_show(void)
{
	wrefresh(stdscr);
}

bool screen_say(const char *message)
{
	if (!stdscr || isendwin())
		return false;

	struct screen screen = { .height = MAX(LINES, 1), .width = MAX(COLS, 0) };

	screen_put(&screen, screen.height - 1, 0, screen.width, STYLE_BAR, message);
	screen_show();
	return true;
}

int screen_key(int timeout_ms)
{
	static const int keys[][2] = {
		{ KEY_UP, UP_KEY },
		{ KEY_DOWN, DOWN_KEY },
		{ KEY_LEFT, LEFT_KEY },
		{ KEY_RIGHT, RIGHT_KEY },
		{ KEY_PPAGE, PAGE_UP_KEY },
		{ KEY_NPAGE, PAGE_DOWN_KEY },
		{ KEY_HOME, HOME_KEY },
		{ KEY_END, END_KEY },
		{ KEY_ENTER, ENTER_KEY },
		{ '\r', ENTER_KEY },
		{ KEY_BACKSPACE, BACKSPACE_KEY },
		{ '\b', BACKSPACE_KEY },
		{ 127, BACKSPACE_KEY },
		{ KEY_RESIZE, RESIZED },
	};
	struct pollfd input = { .fd = STDIN_FILENO };

	wtimeout(stdscr, timeout_ms);

	int key = wgetch(stdscr);

	/* With SIGHUP ignored, a terminal that is gone would never be waited for again. */
	if (key == ERR)
		return poll(&input, 1, 0) > 0 ? HUNG_UP : NO_KEY;
	array_for_each(pair, keys)
		if ((*pair)[0] == key)
			return (*pair)[1];
	return key;
}

enum text_style style_of_share(double percent)
{
	return percent >= 5 ? STYLE_HOT : percent > 0.5 ? STYLE_WARM : STYLE_PLAIN;
}
