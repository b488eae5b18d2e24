#include "event/foreign.h"

#include "base/scan.h"
#include "base/text.h"
#include "event/foreign_names.h"
#include "event/modifiers.h"
#include <string.h>

#define ENDS_EVENT " \t\r\n\v\f,{}/'\""
#define PAPI_COMPONENT "perf_event:::"

/* A modifier becomes one of perf's letters, or a term. */
static const struct foreign_modifier {
	const char *name, *letter, *term;
} foreign_modifiers[] = {
	{ "u", "u", NULL },         { "k", "k", NULL },
	{ "h", "h", NULL },         { "mg", "G", NULL },
	{ "mh", "H", NULL },        { "excl", "e", NULL },
	{ "pinned", "D", NULL },    { "precise", "p", NULL },
	{ "c", NULL, "cmask" },     { "e", NULL, "edge" },
	{ "i", NULL, "inv" },       { "t", NULL, "any" },
	{ "intx", NULL, "in_tx" },  { "intxcp", NULL, "in_tx_cp" },
	{ "ldlat", NULL, "ldlat" }, { "period", NULL, "period" },
	{ "freq", NULL, "freq" },
};

struct translation {
	struct selector *selector;
	const struct foreign_name *known;
	struct text name, letters, levels_off;
	bool is_perfs;    /* Its PMU is perf. */
	bool is_constant; /* Such as PERF_COUNT_HW_CACHE_L1D, whose parts are joined by hyphens. */
	size_t unit_masks;
};

static void translation_free(struct translation *translation)
{
	text_free(&translation->name);
	text_free(&translation->letters);
	text_free(&translation->levels_off);
}

static const char *skip_word(const char *string, const char *prefix)
{
	return strncasecmp(string, prefix, strlen(prefix)) ? NULL : string + strlen(prefix);
}

/* Whether what starts at the first colon is more than perf's ":tail:modifiers". */
static bool has_foreign_parts(const char *colon, size_t length)
{
	const char *second = memchr(colon + 1, ':', length - 1), *end = colon + length;

	if (memchr(colon, '=', length))
		return true;
	return second && (second == colon + 1 || (second == colon + 2 && strchr("ukh", colon[1])) ||
	                  second + 1 + strspn(second + 1, MODIFIER_LETTERS) < end);
}

static bool looks_foreign(const char *start, size_t length)
{
	const char *colon = memchr(start, ':', length);
	size_t first = colon ? (size_t)(colon - start) : length;

	if (start[length] && strchr("/'\"", start[length]))
		return false;
	if (colon && !skip_word(start, "mem:") && has_foreign_parts(colon, length - first))
		return true;
	/* Every name in the table has an underscore and no dot; most vendors' names have a dot. */
	return memchr(start, '_', first) && !memchr(start, '.', first) &&
	       (skip_word(start, "PAPI_") || skip_word(start, "PERF_COUNT_") ||
	        foreign_name_find(start, first));
}

static struct pmukit_error *translate_name(struct translation *translation, const char *name)
{
	const struct foreign_name *known = foreign_name_find(name, strlen(name));
	const char *constant = skip_word(name, "PERF_COUNT_HW_CACHE_")
	                               ?: skip_word(name, "PERF_COUNT_HW_")
	                               ?: skip_word(name, "PERF_COUNT_SW_");

	if (!known && skip_word(name, "PAPI_"))
		return error_new(
			PMUKIT_NOT_FOUND,
			"no single event is known for %s; pmukit list shows this CPU's own", name);
	translation->known = known;
	translation->is_constant = constant;
	translation->selector->approximation = known ? known->approximation : NULL;
	for (const char *at = known ? known->ours : constant ?: name; *at; at++)
		text_add_char(&translation->name, constant && *at == '_' ? '-' : *at);
	return NULL;
}

static struct pmukit_error *add_modifier(struct translation *translation,
                                         const struct foreign_modifier *modifier, const char *value)
{
	struct selector *selector = translation->selector;
	const char *place = selector->head.place;
	uint64_t number = name_equal(value, "y");

	if (!number && !name_equal(value, "n") && !parse_u64(value, &number))
		return error_new(PMUKIT_INVALID, "the modifier %s takes a number, not '%s'",
		                 modifier->name, value);
	if (modifier->letter) {
		for (uint64_t i = 0; i < MIN(number, *modifier->letter == 'p' ? 4 : 1); i++)
			text_add(&translation->letters, modifier->letter);
		if (!number && strchr("ukh", *modifier->letter))
			text_add(&translation->levels_off, modifier->letter);
	} else if (selector->term_count == MAX_TERMS) {
		return error_new(PMUKIT_LIMIT, "more than %d terms", MAX_TERMS);
	} else if (number) {
		/* libpfm4 prints every modifier, also those that are 0 and that this PMU may lack.
		 */
		selector->terms[selector->term_count++] =
			(struct term){ { modifier->term, place },
			               { name_equal(value, "y") ? "1" : value, place } };
	}
	return NULL;
}

static struct pmukit_error *translate_part(struct translation *translation, char *part)
{
	const char *key = strsep(&part, "=");

	array_for_each(modifier, foreign_modifiers)
		if (name_equal(key, modifier->name))
			return add_modifier(translation, modifier, part ?: "1");
	/* perf's own letters, as in PAPI_TOT_CYC:uk. */
	if (!part && *key && !key[strspn(key, "ukhpPGHDIW")]) {
		text_add(&translation->letters, key);
		return NULL;
	}
	if (part || !*key)
		return error_new(PMUKIT_UNSUPPORTED, "libpfm4's modifier '%s' has no equivalent",
		                 key);
	if (translation->is_perfs && !translation->is_constant && !translation->unit_masks++) {
		translation->selector->tail =
			(struct token){ key, translation->selector->head.place };
		return NULL;
	}
	if (!translation->is_constant && translation->unit_masks++)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "several unit masks have no name; give their sum as a umask term");
	text_printf(&translation->name, "%c%s", translation->is_constant ? '-' : '.', key);
	return NULL;
}

/* The catalog is this CPU's whatever libpfm4 calls it, so a PMU's name only picks a kind of core.
 */
static struct pmukit_error *translate_pmu(const char *pmu, const char **ours)
{
	static const char *const kinds[][2] = { { "adl_glc", "cpu_core" },
		                                { "adl_grt", "cpu_atom" } };

	if (strcasestr(pmu, "unc") || strcasestr(pmu, "rapl") || strcasestr(pmu, "nest"))
		return error_new(
			PMUKIT_UNSUPPORTED,
			"libpfm4's PMU %s has no equivalent; pmukit list shows the kernel's", pmu);
	array_for_each(kind, kinds)
		if (name_equal(pmu, (*kind)[0]))
			*ours = (*kind)[1];
	return NULL;
}

static struct pmukit_error *translate(struct translation *translation, char *text, const char **pmu)
{
	/* PAPI may name its component first. */
	if (skip_word(text, PAPI_COMPONENT))
		text += strlen(PAPI_COMPONENT);

	char *separator = strstr(text, "::");

	if (separator) {
		*separator = '\0';
		translation->is_perfs = name_equal(text, "perf");
		TRY(translate_pmu(text, pmu));
		text = separator + 2;
	}
	TRY(translate_name(translation, strsep(&text, ":")));
	while (text)
		TRY(translate_part(translation, strsep(&text, ":")));
	/* "k=0" alone leaves the other levels on. */
	if (translation->levels_off.length && !strpbrk(text_string(&translation->letters), "ukh"))
		for (const char *level = "ukh"; *level; level++)
			if (!strchr(text_string(&translation->levels_off), *level))
				text_add_char(&translation->letters, *level);
	if (translation->levels_off.length && !strpbrk(text_string(&translation->letters), "ukh"))
		return error_new(PMUKIT_INVALID, "it leaves out every privilege level");
	return text_check(&translation->name) ?: text_check(&translation->letters);
}

struct pmukit_error *scan_foreign(struct scanner *scanner, struct selector *selector,
                                  bool *is_foreign)
{
	AUTO(translation_free) struct translation translation = { .selector = selector };
	const char *start = scanner->at, *pmu = NULL;
	size_t length = strcspn(start, ENDS_EVENT);
	struct arena *arena = scanner->arena;
	char *copy;

	*is_foreign = looks_foreign(start, length);
	if (!*is_foreign)
		return NULL;
	scanner->at += length;
	selector->head.place = selector->modifiers.place = start;
	TRY_ALLOC(selector->text = arena_substring(arena, start, length));
	TRY_ALLOC(copy = arena_substring(arena, start, length));

	struct pmukit_error *error = translate(&translation, copy, &pmu);

	if (error)
		return point_at(scanner, start, error);
	TRY_ALLOC(selector->head.word = arena_string(arena, text_string(&translation.name)));
	if (translation.letters.length)
		TRY_ALLOC(selector->modifiers.word = arena_string(arena, translation.letters.data));
	if (translation.known && !strcmp(selector->head.word, translation.known->ours))
		selector->foreign_name = translation.known;
	selector->foreign_word = &selector->head.word;
	if (pmu && selector->term_count < MAX_TERMS) {
		selector->foreign_word = &selector->terms[selector->term_count].key.word;
		selector->terms[selector->term_count++] = (struct term){ .key = selector->head };
		selector->head.word = pmu;
	}
	selector->has_slashes = selector->term_count;
	return NULL;
}
