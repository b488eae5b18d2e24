/* The terminal, through ncurses. It is given back after a quit, a signal or Ctrl-Z. */
#pragma once

#include "base/text.h"
#include "output/terminal.h"

enum special_key {
	NO_KEY = -1,
	ENTER_KEY = '\n',
	ESCAPE_KEY = 27,
	UP_KEY = 0x1000,
	DOWN_KEY,
	LEFT_KEY,
	RIGHT_KEY,
	PAGE_UP_KEY,
	PAGE_DOWN_KEY,
	HOME_KEY,
	END_KEY,
	BACKSPACE_KEY,
	RESIZED,
	HUNG_UP,
};

enum text_style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_CHOSEN,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_HEADING,
	STYLE_WARNING,
};

/* Zero it. There can be only one. */
struct screen {
	struct screen_state *terminal;
	bool has_color;
	size_t height, width; /* As of the last screen_clear(). */
};

/* Whether standard input and output are a terminal whose cursor can be moved. */
bool screen_is_available(void);
MUST_CHECK struct pmukit_error *screen_open(struct screen *screen, enum color_choice color);
void screen_close(struct screen *screen);

void screen_clear(struct screen *screen);
/* Fills exactly `width` columns. Whatever the text holds, it is shown as text. */
void screen_put(const struct screen *screen, size_t row, size_t column, size_t width,
                enum text_style style, const char *text);
void screen_show(void);
/* Shows it at once on the last row. False if no screen is open. */
bool screen_say(const char *message);
/* Shows what was put, and waits that long for a key; -1 is for ever. */
int screen_key(int timeout_ms);

enum text_style style_of_share(double percent);
