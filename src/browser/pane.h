/* A full-screen list with a title and its keys. Opening one pane from another returns when it is
 * left. */
#pragma once

#include "base/notice.h"
#include "browser/screen.h"

/* Zero it. It stays open between the panes of one command. */
struct browser {
	struct screen screen;
	const struct notices *notices;
	struct text message; /* Shown in place of the keys until the next one is pressed. */
	bool is_quitting;
	/* If set, it is called many times a second, whichever pane is open. */
	struct pmukit_error *(*keep_up)(struct browser *browser);
	struct top *top;
};

void browser_free(struct browser *browser);
/* Shows it at once, before work that may take a while. */
/* For an analysis's `progress`, while the screen is open. */
void browser_show_progress(void *browser, uint64_t bytes_read, uint64_t total);
/* Shows an error that leaves the browser usable. It passes on only a want of memory. */
MUST_CHECK struct pmukit_error *browser_show_error(struct browser *browser,
                                                   struct pmukit_error *error);

struct pane {
	struct browser *browser;
	struct text title, heading;
	const char *keys; /* For the last row. */
	const char *help; /* Lines about all of its keys. */
	size_t count, cursor, first;
	bool is_done;

	/* Either a line at a time, or everything between the heading and the keys. */
	enum text_style (*describe)(struct pane *pane, size_t index, struct text *line);
	struct pmukit_error *(*draw)(struct pane *pane, size_t top, size_t height);
	/* It sees a key first, and sets it to NO_KEY if nothing more is to be done with it. May be
	 * NULL. */
	struct pmukit_error *(*press)(struct pane *pane, int *key);
	/* If set, it is called after `keep_up`. */
	struct pmukit_error *(*tick)(struct pane *pane, bool *has_changed);
};

MUST_CHECK struct pmukit_error *pane_run(struct pane *pane);
/* On the last row. The answer is empty if the user gives up. */
MUST_CHECK struct pmukit_error *pane_ask(struct pane *pane, const char *question,
                                         struct text *answer);
void pane_free(struct pane *pane);

/* Lets the user choose one of these. `*choice` is `count` if none is. */
MUST_CHECK struct pmukit_error *browse_lines(struct browser *browser, const char *title,
                                             const char *const *lines, size_t count,
                                             size_t *choice);

/* Within `width` columns if it can, by dropping parameters, template arguments and then scopes. */
void text_add_short_name(struct text *text, const char *name, size_t width);
