#include "event/terms.h"

#include "base/scan.h"
#include "base/suggest.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct pmu_format whole_words[CONFIG_WORDS] = {
	{ "config", 0, UINT64_MAX },
	{ "config1", 1, UINT64_MAX },
	{ "config2", 2, UINT64_MAX },
	{ "config3", 3, UINT64_MAX },
};

enum general_kind {
	TERM_NAME,
	TERM_PERIOD,
	TERM_FREQUENCY,
	TERM_PER_CORE,
	TERM_SAMPLING,
	TERM_LABEL,
};

static const struct general_term {
	const char *key;
	enum general_kind kind;
} general_terms[] = {
	{ "name", TERM_NAME },
	{ "period", TERM_PERIOD },
	{ "freq", TERM_FREQUENCY },
	{ "percore", TERM_PER_CORE },
	{ "metric-id", TERM_LABEL },
	{ "branch_type", TERM_SAMPLING },
	{ "time", TERM_SAMPLING },
	{ "call-graph", TERM_SAMPLING },
	{ "stack-size", TERM_SAMPLING },
	{ "max-stack", TERM_SAMPLING },
	{ "nr", TERM_SAMPLING },
	{ "inherit", TERM_SAMPLING },
	{ "no-inherit", TERM_SAMPLING },
	{ "overwrite", TERM_SAMPLING },
	{ "no-overwrite", TERM_SAMPLING },
	{ "aux-output", TERM_SAMPLING },
	{ "aux-sample-size", TERM_SAMPLING },
};

void event_get_configs(const struct event *event, uint64_t words[CONFIG_WORDS])
{
	words[0] = event->attr.config;
	words[1] = event->attr.config1;
	words[2] = event->attr.config2;
	words[3] = event->config3;
}

static void set_configs(struct event *event, const uint64_t words[CONFIG_WORDS])
{
	event->attr.config = words[0];
	event->attr.config1 = words[1];
	event->attr.config2 = words[2];
	event->config3 = words[3];
}

static const struct pmu *pmu_of(const struct event *event)
{
	return event->source ? event->source->pmu : NULL;
}

static bool format_is_unknown(const struct pmu *pmu)
{
	return pmu && pmu->is_modelled && !pmu->formats.count;
}

static const struct pmu_format *find_field(const struct pmu *pmu, const char *name)
{
	const struct pmu_format *format = pmu ? pmu_find_format(pmu, name) : NULL;

	for (size_t i = 0; !format && i < CONFIG_WORDS; i++)
		if (name_equal(whole_words[i].name, name))
			format = &whole_words[i];
	return format;
}

static const struct general_term *find_general(const char *key)
{
	array_for_each(term, general_terms)
		if (name_equal(term->key, key))
			return term;
	return NULL;
}

bool term_is_field(const struct pmu *pmu, const struct term *term)
{
	return find_field(pmu, term->key.word) ||
	       (format_is_unknown(pmu) && term->value.word && !term_is_general(term));
}

bool term_is_general(const struct term *term)
{
	return find_general(term->key.word);
}

static struct pmukit_error *append_term(struct arena *arena, const char **terms, const char *key,
                                        const char *value)
{
	TRY_ALLOC(*terms = arena_printf(arena, "%s%s%s%s%s", *terms, **terms ? "," : "", key,
	                                value ? "=" : "", value ? value : ""));
	return NULL;
}

static struct pmukit_error *put_field(struct event *event, const struct pmu_format *format,
                                      uint64_t value, uint64_t words[CONFIG_WORDS])
{
	const struct pmu *pmu = pmu_of(event);
	int width = __builtin_popcountll(format->mask);

	if (!pmu_format_put(format, value, words))
		return error_new(PMUKIT_INVALID,
		                 "0x%" PRIx64 " does not fit %s of PMU %s, which is %d bit%s wide "
		                 "(at most 0x%" PRIx64 ")",
		                 value, format->name, event->pmu_name, width, width == 1 ? "" : "s",
		                 UINT64_MAX >> (64 - width));
	for (size_t i = 0; pmu && i < MIN(pmu->formats.count, 64); i++)
		if (format == &pmu->formats.items[i])
			event->fields_given |= BIT(i);
	return NULL;
}

/* A definition's fields may overlap, as a filter and config1 do. Like perf, combine their bits. */
static struct pmukit_error *define_field(struct event *event, struct arena *arena, const char *key,
                                         uint64_t value, uint64_t words[CONFIG_WORDS])
{
	if (format_is_unknown(pmu_of(event))) {
		char number[24];

		snprintf(number, sizeof(number), "0x%" PRIx64, value);
		return append_term(arena, &event->unencoded_terms, key, number);
	}

	const struct pmu_format *format = find_field(pmu_of(event), key);

	if (!format)
		return value ? error_new(PMUKIT_UNSUPPORTED,
		                         "%s needs the field %s, which PMU %s does not have",
		                         event->vendor_name, key, event->pmu_name)
		             : NULL;

	uint64_t before = words[format->word];
	struct pmukit_error *error = put_field(event, format, value, words);

	words[format->word] |= before;
	return error ? error_wrap(error, "%s", event->vendor_name) : NULL;
}

static bool has_term(const struct selector *selector, const char *key)
{
	for (size_t i = 0; selector && i < selector->term_count; i++)
		if (name_equal(selector->terms[i].key.word, key))
			return true;
	return false;
}

static struct pmukit_error *define_from_sysfs(const char *terms, const struct selector *selector,
                                              struct arena *arena, struct event *event,
                                              uint64_t words[CONFIG_WORDS])
{
	char *rest = arena_string(arena, terms);

	TRY_ALLOC(rest);
	while (rest) {
		char *value = strsep(&rest, ",");
		const char *key = trim(strsep(&value, "="));
		uint64_t number = 1;

		value = value ? trim(value) : NULL;
		if (value && !strcmp(value, "?")) {
			if (!has_term(selector, key))
				return error_new(PMUKIT_INVALID,
				                 "%s needs a value for %s, as in %s/%s,%s=0/",
				                 event->vendor_name, key, event->pmu_name,
				                 event->vendor_name, key);
		} else if (value && !parse_u64(value, &number)) {
			return error_new(PMUKIT_INVALID, "PMU %s defines %s with a bad term: %s=%s",
			                 event->pmu_name, event->vendor_name, key, value);
		} else if (!strcmp(key, "period")) {
			event->suggested_period = number;
		} else if (*key) {
			TRY(define_field(event, arena, key, number, words));
		}
	}
	return NULL;
}

struct pmukit_error *terms_apply_named(const struct named_event *named,
                                       const struct selector *selector, struct arena *arena,
                                       struct event *event)
{
	uint64_t words[CONFIG_WORDS] = { 0 };

	event->vendor_name = named->name;
	event->approximation = named->approximation;
	event->suggested_period = named->has_vendor ? named->vendor.period : 0;
	event->scale = named->scale;
	event->unit = named->unit;
	event->per_package = named->per_package;
	event->snapshot = named->snapshot;
	if (*named->terms)
		TRY(define_from_sysfs(named->terms, selector, arena, event, words));
	for (size_t i = 0; !*named->terms && i < named->vendor.term_count; i++)
		TRY(define_field(event, arena, named->vendor.terms[i].field,
		                 named->vendor.terms[i].value, words));
	set_configs(event, words);
	return NULL;
}

/* A term with no value means 1. */
static struct pmukit_error *term_number(const struct scanner *scanner, const struct term *term,
                                        uint64_t *number)
{
	*number = 1;
	if (!term->value.word || parse_u64(term->value.word, number))
		return NULL;
	return point_at(scanner, term->value.place,
	                error_new(PMUKIT_INVALID,
	                          "%s takes a number of up to 64 bits (decimal, or hex after 0x), "
	                          "not '%s'",
	                          term->key.word, term->value.word));
}

static struct pmukit_error *apply_general(const struct scanner *scanner, const struct term *term,
                                          enum general_kind kind, struct event *event)
{
	uint64_t number;

	if (!term->value.word && kind != TERM_SAMPLING && kind != TERM_PER_CORE)
		return point_at(scanner, term->key.place,
		                error_new(PMUKIT_INVALID, "%s needs a value", term->key.word));
	switch (kind) {
	case TERM_NAME:
		event->name = term->value.word;
		event->has_own_name = true;
		break;
	case TERM_PERIOD:
	case TERM_FREQUENCY:
		TRY(term_number(scanner, term, &number));
		event->attr.freq = kind == TERM_FREQUENCY && number;
		event->attr.sample_period = number;
		break;
	case TERM_PER_CORE:
		TRY(term_number(scanner, term, &number));
		event->per_core = number;
		break;
	case TERM_SAMPLING:
		return append_term(scanner->arena, &event->sampling_terms, term->key.word,
		                   term->value.word);
	case TERM_LABEL:
		break;
	}
	return NULL;
}

static struct pmukit_error *unknown_term(const struct event *event, const char *key)
{
	const struct pmu *pmu = pmu_of(event);
	struct suggestions nearest = { .typed = key };
	AUTO_TEXT struct text fields = { 0 };

	array_for_each(term, general_terms)
		suggestions_offer(&nearest, term->key);
	for (size_t i = 0; pmu && i < pmu->formats.count; i++) {
		suggestions_offer(&nearest, pmu->formats.items[i].name);
		text_printf(&fields, "%s%s", i ? ", " : " (its fields are ",
		            pmu->formats.items[i].name);
	}
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_NOT_FOUND, "PMU %s has no term '%s'%s%s",
	                                    event->pmu_name, key, text_string(&fields),
	                                    fields.length ? ")" : ""));
}

/* Drops the definition's own value of a field that the user gives. */
static struct pmukit_error *override_unencoded(const struct scanner *scanner,
                                               const struct term *term, struct event *event)
{
	char *rest = arena_string(scanner->arena, event->unencoded_terms);
	uint64_t number;

	TRY_ALLOC(rest);
	TRY(term_number(scanner, term, &number));
	event->unencoded_terms = "";
	while (rest) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");

		if (*key && !name_equal(key, term->key.word))
			TRY(append_term(scanner->arena, &event->unencoded_terms, key, value));
	}
	return append_term(scanner->arena, &event->unencoded_terms, term->key.word,
	                   term->value.word);
}

struct field_value {
	const struct pmu_format *format;
	const struct term *term;
};

/* Wider fields go first, so `pmc=1,event=0x1e` keeps its pmc although `event` covers it. */
static void insert_by_width(struct field_value *fields, size_t count, struct field_value added)
{
	int width = __builtin_popcountll(added.format->mask);

	for (; count && __builtin_popcountll(fields[count - 1].format->mask) < width; count--)
		fields[count] = fields[count - 1];
	fields[count] = added;
}

static struct pmukit_error *put_fields(const struct scanner *scanner,
                                       const struct field_value *fields, size_t count,
                                       struct event *event)
{
	uint64_t words[CONFIG_WORDS];
	uint64_t number;

	event_get_configs(event, words);
	for (size_t i = 0; i < count; i++) {
		const struct term *term = fields[i].term;

		for (size_t earlier = 0; earlier < i; earlier++)
			if (fields[earlier].format == fields[i].format)
				return point_at(scanner, term->key.place,
				                error_new(PMUKIT_INVALID, "%s is given twice",
				                          term->key.word));
		TRY(term_number(scanner, term, &number));

		struct pmukit_error *error = put_field(event, fields[i].format, number, words);

		if (error)
			return point_at(scanner, term->value.place ?: term->key.place, error);
	}
	set_configs(event, words);
	return NULL;
}

/* The configs of the others say which tracepoint, address or time is meant. */
static bool takes_configs(const struct event *event)
{
	return event->kind != EVENT_TRACEPOINT && event->kind != EVENT_BREAKPOINT &&
	       event->kind != EVENT_TOOL;
}

/* If one term cannot be encoded, none is: the configs would hold only a part of the event. */
static bool stays_unencoded(const struct selector *selector, const struct term *used,
                            const struct event *event)
{
	if (!format_is_unknown(pmu_of(event)))
		return false;
	for (const struct term *term = selector->terms;
	     term < selector->terms + selector->term_count; term++)
		if (term != used && !term_is_general(term) && !find_field(NULL, term->key.word))
			return true;
	return *event->unencoded_terms;
}

/* What a raw code has set joins the terms, which then say all of the event. */
static struct pmukit_error *unencode_configs(struct arena *arena, struct event *event)
{
	uint64_t words[CONFIG_WORDS], none[CONFIG_WORDS] = { 0 };

	event_get_configs(event, words);
	for (size_t i = 0; i < CONFIG_WORDS; i++)
		if (words[i])
			TRY(define_field(event, arena, whole_words[i].name, words[i], none));
	set_configs(event, none);
	return NULL;
}

struct pmukit_error *terms_apply(const struct scanner *scanner, const struct selector *selector,
                                 const struct term *used, struct event *event)
{
	const struct pmu *pmu = pmu_of(event);
	struct field_value fields[MAX_TERMS];
	size_t field_count = 0;
	bool is_unencoded = stays_unencoded(selector, used, event);

	if (is_unencoded)
		TRY(unencode_configs(scanner->arena, event));
	for (size_t i = 0; i < selector->term_count; i++) {
		const struct term *term = &selector->terms[i];
		const struct general_term *general = find_general(term->key.word);
		const struct pmu_format *format = find_field(pmu, term->key.word);

		if (term == used)
			continue;
		/* The others are kept, and passed on, as a list with commas. */
		if (term_needs_quotes(term) && (!general || general->kind == TERM_SAMPLING))
			return point_at(scanner, term->key.place,
			                error_new(PMUKIT_INVALID,
			                          "only name= takes commas, slashes, "
			                          "braces or spaces in quotes"));
		if (general)
			TRY(apply_general(scanner, term, general->kind, event));
		else if (is_unencoded)
			TRY(override_unencoded(scanner, term, event));
		else if (format && takes_configs(event))
			insert_by_width(fields, field_count++,
			                (struct field_value){ format, term });
		else
			return point_at(scanner, term->key.place,
			                unknown_term(event, term->key.word));
	}
	return field_count ? put_fields(scanner, fields, field_count, event) : NULL;
}
