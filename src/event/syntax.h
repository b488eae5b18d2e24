/*
 * The shape of an event list, with no look-ups:
 *
 *	list      item {"," item}
 *	item      selector | [word] "{" selector {"," selector} "}" [":" modifiers]
 *	selector  word [":" word] [terms] [[":"] modifiers]
 *	          "mem:" address ["/" length] [":" access] [terms] [[":"] modifiers]
 *	terms     "/" [word ["=" word] {"," word ["=" word]}] "/"
 *
 * A selector may also be spelt as in event/foreign.h.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define MAX_TERMS 64
#define MAX_SELECTOR_LENGTH 4096

struct scanner {
	const char *text;
	const char *at;
	struct arena *arena; /* Holds the words. */
};

/* `word` is NULL if it is absent. `place` points into the scanner's text, for messages. */
struct token {
	const char *word;
	const char *place;
};

struct term {
	struct token key;
	struct token value;
};

struct selector {
	const char *text; /* All of it, as typed. */
	struct token head;
	struct token
		tail; /* After a colon: a tracepoint's name, a config, or a breakpoint's access. */
	bool is_breakpoint; /* Then `head` is the address. */
	struct token length;
	struct token modifiers;
	const char *approximation; /* NULL, or how it differs from another library's name. */
	/* If not NULL, the word that stands for that name may depend on the CPU. */
	const struct foreign_name *foreign_name;
	const char **foreign_word;
	bool has_slashes;
	size_t term_count;
	struct term terms[MAX_TERMS];
};

/* Steps over white space and then over `expected`, if it is next. */
bool scan_char(struct scanner *scanner, char expected);
/* Steps over "{" or "name{", if it is next. */
bool scan_group_start(struct scanner *scanner);
MUST_CHECK struct pmukit_error *scan_selector(struct scanner *scanner, struct selector *selector);
/* The optional ":modifiers" after a group. */
MUST_CHECK struct pmukit_error *scan_group_modifiers(struct scanner *scanner,
                                                     struct token *modifiers);

/* Whether it holds a character that would end a bare word. */
bool term_needs_quotes(const struct term *term);

/* Adds the column, and the text with a mark under `place`. Consumes `error`. */
ERROR_RESULT struct pmukit_error *point_at(const struct scanner *scanner, const char *place,
                                           struct pmukit_error *error);
/* "expected <what>", at the scanner's place. */
ERROR_RESULT struct pmukit_error *error_expected(const struct scanner *scanner, const char *what);
