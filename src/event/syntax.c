#include "event/syntax.h"

#include "base/scan.h"
#include "event/foreign.h"
#include "event/modifiers.h"
#include "event/uprobe_syntax.h"
#include <string.h>

/* How much of a long list is shown on each side of a fault. */
#define CONTEXT_WIDTH 48

#define SPACE " \t\r\n\v\f"
#define ENDS_NAME SPACE ",/:{}='\""
#define ENDS_KEY SPACE ",/{}='\""
#define ENDS_VALUE SPACE ",/{}'\""

struct pmukit_error *point_at(const struct scanner *scanner, const char *place,
                              struct pmukit_error *error)
{
	const char *start = place;
	int after = (int)MIN(strcspn(place, "\t\r\n"), CONTEXT_WIDTH);

	while (start > scanner->text && place - start < CONTEXT_WIDTH &&
	       !strchr("\t\r\n", start[-1]))
		start--;
	return error_append(error, "\n  %.*s\n  %*s^ column %td", (int)(place - start) + after,
	                    start, (int)(place - start), "", place - scanner->text + 1);
}

struct pmukit_error *error_expected(const struct scanner *scanner, const char *what)
{
	return point_at(scanner, scanner->at,
	                error_new(PMUKIT_INVALID, "syntax error: expected %s", what));
}

static void skip_space(struct scanner *scanner)
{
	while (ascii_is_space(*scanner->at))
		scanner->at++;
}

static bool scan_adjacent(struct scanner *scanner, char expected)
{
	if (*scanner->at != expected)
		return false;
	scanner->at += expected != '\0';
	return true;
}

bool scan_char(struct scanner *scanner, char expected)
{
	skip_space(scanner);
	return scan_adjacent(scanner, expected);
}

bool scan_group_start(struct scanner *scanner)
{
	skip_space(scanner);

	const char *after_name = scanner->at + strcspn(scanner->at, ENDS_NAME);

	if (*after_name != '{')
		return false;
	scanner->at = after_name + 1;
	return true;
}

static struct pmukit_error *scan_word(struct scanner *scanner, const char *ends, const char *what,
                                      struct token *token)
{
	char quote = *scanner->at;
	bool quoted = quote == '\'' || quote == '"';
	const char *start = scanner->at + quoted;
	size_t length = quoted ? (size_t)(strchrnul(start, quote) - start) : strcspn(start, ends);

	token->place = scanner->at;
	TRY_ALLOC(token->word = arena_substring(scanner->arena, start, length));
	if (!length)
		return error_expected(scanner, what);
	scanner->at = start + length;
	if (quoted && !scan_adjacent(scanner, quote))
		return error_expected(scanner, "a closing quote");
	return NULL;
}

static struct pmukit_error *scan_terms(struct scanner *scanner, struct selector *selector)
{
	selector->has_slashes = true;
	if (scan_char(scanner, '/'))
		return NULL;
	do {
		if (selector->term_count == MAX_TERMS)
			return point_at(scanner, scanner->at,
			                error_new(PMUKIT_LIMIT, "more than %d terms", MAX_TERMS));

		struct term *term = &selector->terms[selector->term_count++];

		skip_space(scanner);
		term->value = (struct token){ 0 };
		TRY(scan_word(scanner, ENDS_KEY, "a term", &term->key));
		if (!scan_char(scanner, '='))
			continue;
		skip_space(scanner);
		TRY(scan_word(scanner, ENDS_VALUE, "a value", &term->value));
	} while (scan_char(scanner, ','));
	return scan_char(scanner, '/') ? NULL : error_expected(scanner, "',' or the closing '/'");
}

/* Whether a colon comes next, with something other than modifiers after it. */
static bool tail_is_next(const struct scanner *scanner)
{
	if (*scanner->at != ':')
		return false;

	const char *word = scanner->at + 1;
	size_t length = strcspn(word, ENDS_NAME);

	return strspn(word, MODIFIER_LETTERS) < length || word[length] == ':' ||
	       word[length] == '/';
}

static struct pmukit_error *scan_parts(struct scanner *scanner, struct selector *selector)
{
	const char *start = scanner->at;
	bool is_foreign;

	memset(selector, 0, offsetof(struct selector, terms));
	if (starts_uprobe(start))
		return point_at(
			scanner, start,
			error_new(PMUKIT_UNSUPPORTED, "only stat and record define uprobes"));
	TRY(scan_foreign(scanner, selector, &is_foreign));
	if (is_foreign)
		return NULL;
	TRY(scan_word(scanner, ENDS_NAME, "an event", &selector->head));
	selector->text = selector->head.word;
	if (*scanner->at != ':' && *scanner->at != '/')
		return NULL;
	if (*scanner->at == ':' && name_equal(selector->head.word, "mem")) {
		scanner->at++;
		selector->is_breakpoint = true;
		TRY(scan_word(scanner, ENDS_NAME, "an address", &selector->head));
		if (*scanner->at == '/' && ascii_is_digit(scanner->at[1])) {
			scanner->at++;
			TRY(scan_word(scanner, ENDS_NAME, "a length", &selector->length));
		}
	}
	if (tail_is_next(scanner)) {
		scanner->at++;
		TRY(scan_word(scanner, ENDS_NAME, "a name or modifiers", &selector->tail));
	}
	if (scan_adjacent(scanner, '/'))
		TRY(scan_terms(scanner, selector));
	if (scan_adjacent(scanner, ':') || (selector->has_slashes && ascii_is_letter(*scanner->at)))
		TRY(scan_word(scanner, ENDS_NAME, "modifiers", &selector->modifiers));
	TRY_ALLOC(selector->text = arena_substring(scanner->arena, start, scanner->at - start));
	return NULL;
}

/* What is typed once may be applied to thousands of PMUs or tracepoints. */
static struct pmukit_error *check_length(const struct scanner *scanner, const char *start)
{
	if (scanner->at - start <= MAX_SELECTOR_LENGTH)
		return NULL;
	return point_at(scanner, start,
	                error_new(PMUKIT_LIMIT, "an event is longer than the limit of %d bytes",
	                          MAX_SELECTOR_LENGTH));
}

struct pmukit_error *scan_selector(struct scanner *scanner, struct selector *selector)
{
	skip_space(scanner);

	const char *start = scanner->at;

	TRY(scan_parts(scanner, selector));
	return check_length(scanner, start);
}

struct pmukit_error *scan_group_modifiers(struct scanner *scanner, struct token *modifiers)
{
	*modifiers = (struct token){ 0 };
	if (!scan_adjacent(scanner, ':'))
		return NULL;
	TRY(scan_word(scanner, ENDS_NAME, "modifiers", modifiers));
	return check_length(scanner, modifiers->place);
}

bool term_needs_quotes(const struct term *term)
{
	const char *value = term->value.word;

	return strpbrk(term->key.word, ENDS_KEY) || (value && strpbrk(value, ENDS_VALUE));
}
