#include "catalog/operands.h"
#include "base/scan.h"
#include <string.h>

static bool is_name_character(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || (c && strchr("_.:@?#\\", c));
}

/* A backslash admits the character after it. */
static void read_word(const char **at, struct text *word)
{
	text_truncate(word, 0);
	while (**at && !is_name_character(**at))
		++*at;
	for (; is_name_character(**at); ++*at) {
		if (**at == '\\' && (*at)[1])
			++*at;
		text_add_char(word, **at);
	}
}

static bool is_among(const char *word, const char *const *words)
{
	for (; *words; words++)
		if (name_equal(word, *words))
			return true;
	return false;
}

/* Cuts "cpu@NAME,cmask=1@k", "NAME.X@thresh=1@" and "NAME:u" down to the name, if there is one. */
static bool reduce_to_name(struct text *word)
{
	static const char *const core_pmus[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower",
		                                 NULL };
	char *terms = strchr(word->data, '@');

	if (!terms) {
		text_truncate(word, strcspn(word->data, ":"));
		return true;
	}
	*terms++ = '\0';
	if (!is_among(word->data, core_pmus))
		return strchr(word->data, '.') != NULL;

	size_t length = strcspn(terms, ",@=");

	if (terms[length] == '=')
		return false;
	memmove(word->data, terms, length);
	text_truncate(word, length);
	return true;
}

bool formula_next_operand(const char **formula, struct text *name)
{
	static const char *const keywords[] = { "if",      "else",         "min", "max",
		                                "d_ratio", "source_count", "NaN", NULL };
	/* Their argument need not be an event that exists. */
	static const char *const questions[] = { "has_event", "strcmp_cpuid_str", NULL };

	for (read_word(formula, name); name->length && !name->failed; read_word(formula, name)) {
		if (is_among(name->data, questions))
			*formula += strcspn(*formula, ")");
		else if (!strchr("0123456789.#", *name->data) && !is_among(name->data, keywords) &&
		         reduce_to_name(name))
			return true;
	}
	return false;
}
