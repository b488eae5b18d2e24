#include "event/describe.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "event/terms.h"
#include "model/family.h"
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

static bool is_given(const struct event *event, const struct pmu_format *format)
{
	size_t index = format - event->source->pmu->formats.items;

	return index < 64 && event->fields_given & BIT(index);
}

static const struct extra_register *extra_register_of(const struct event *event)
{
	return event->source ? family_extra_register(event->source->family, event->hardware.code)
	                     : NULL;
}

const char *event_extra_register(const struct event *event)
{
	const struct extra_register *extra = extra_register_of(event);

	return extra ? extra->name : NULL;
}

static bool sets_extra_register(const struct event *event, const struct pmu_format *format)
{
	const struct extra_register *extra = extra_register_of(event);

	return extra && !strcmp(extra->field, format->name);
}

/*
 * Fields of config nest, and each says something. Fields that overlap in a later word are
 * different registers, such as offcore_rsp and ldlat, and only the one that was set, or that the
 * event reads, applies.
 */
static bool field_applies(const struct event *event, const struct pmu_format *format)
{
	if (format->word == 0 || is_given(event, format) || sets_extra_register(event, format))
		return true;
	vector_for_each(other, &event->source->pmu->formats)
		if (other != format && other->word == format->word && other->mask & format->mask)
			return false;
	return true;
}

static int compare_by_position(const void *a, const void *b)
{
	const struct pmu_format *left = ((const struct event_field *)a)->format;
	const struct pmu_format *right = ((const struct event_field *)b)->format;

	return COMPARE(left->word, right->word)
	               ?: COMPARE(left->mask & -left->mask, right->mask & -right->mask)
	               ?: COMPARE(right->mask, left->mask);
}

struct pmukit_error *event_fields(const struct event *event, struct event_field_vector *fields)
{
	uint64_t words[CONFIG_WORDS] = { event->hardware.code, event->hardware.extra };

	if (event->kind == EVENT_PMU)
		event_get_configs(event, words);
	if (!event->source ||
	    (event->kind != EVENT_PMU && event->hardware.status != HARDWARE_MAPPED))
		return NULL;
	vector_for_each(format, &event->source->pmu->formats) {
		uint64_t value = pmu_format_get(format, words);

		if ((value || !strcmp(format->name, "event")) && field_applies(event, format))
			TRY(vector_push(fields, (struct event_field){ format, value }));
	}
	vector_sort(fields, compare_by_position);
	return NULL;
}

/* Spells a word with fields that do not overlap, or whole if they do not cover its bits. */
static void spell_word(const struct event_field_vector *fields, unsigned word, uint64_t value,
                       struct text *terms)
{
	size_t start = terms->length;
	uint64_t covered = 0;

	vector_for_each(field, fields) {
		if (field->format->word != word || field->format->mask & covered)
			continue;
		covered |= field->format->mask;
		text_separate(terms, ",");
		text_printf(terms, "%s=0x%" PRIx64, field->format->name, field->value);
	}
	if (!(value & ~covered) && (word || covered))
		return;
	text_truncate(terms, start);
	text_separate(terms, ",");
	text_printf(terms, "config%.0u=0x%" PRIx64, word, value);
}

static void spell_configs(const struct event *event, struct text *terms)
{
	AUTO_VECTOR struct event_field_vector fields = { 0 };
	uint64_t words[CONFIG_WORDS];

	/* With no memory for the fields, whole words say the same. */
	pmukit_error_free(event_fields(event, &fields));
	event_get_configs(event, words);
	for (unsigned word = 0; word < CONFIG_WORDS; word++)
		spell_word(&fields, word, words[word], terms);
}

/* For an event that has no fields. Its name or number gives the first word. */
static void spell_later_words(const struct event *event, struct text *terms)
{
	uint64_t words[CONFIG_WORDS];

	event_get_configs(event, words);
	for (unsigned word = 1; word < CONFIG_WORDS; word++)
		spell_word(&(struct event_field_vector){ 0 }, word, words[word], terms);
}

/* Returns false for a config that has no name. */
static bool spell_builtin(const struct event *event, struct text *name)
{
	/* The upper half names a kind of core. */
	uint64_t config = event->source ? (uint32_t)event->attr.config : event->attr.config;

	if (event->kind == EVENT_CACHE)
		return config <= UINT32_MAX && cache_event_name(config, name);
	for (const struct builtin_event *builtin = builtin_events; builtin->name; builtin++) {
		if (builtin->kind == event->kind && builtin->config == config) {
			text_add(name, builtin->name);
			return true;
		}
	}
	return false;
}

/* Writes what comes before the slashes to `head`, and what goes between them to `terms`. */
static void spell_event(const struct event *event, struct text *head, struct text *terms)
{
	const struct perf_event_attr *attr = &event->attr;
	bool names_core = event->source && (attr->config >> 32 || event->core_type_unknown);

	if (event->kind == EVENT_TRACEPOINT) {
		text_add(head, event->vendor_name);
	} else if (event->kind == EVENT_BREAKPOINT) {
		text_printf(head, "mem:0x%" PRIx64 "/%" PRIu64 ":%s%s%s", (uint64_t)attr->bp_addr,
		            (uint64_t)attr->bp_len, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
		            attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
		            attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	} else if (event->kind == EVENT_PMU && event->source) {
		text_add(head, event->pmu_name);
		if (*event->unencoded_terms)
			text_add(terms, event->unencoded_terms);
		else
			spell_configs(event, terms);
	} else if (event->kind != EVENT_PMU && spell_builtin(event, names_core ? terms : head)) {
		if (names_core)
			text_add(head, event->pmu_name);
	} else if (attr->type == PERF_TYPE_RAW) {
		text_printf(head, "r%" PRIx64, (uint64_t)attr->config);
	} else {
		text_printf(head, "%u:0x%" PRIx64, attr->type, (uint64_t)attr->config);
	}
	if (!event->source && event->kind != EVENT_BREAKPOINT)
		spell_later_words(event, terms);
}

void event_perf_string(const struct event *event, struct text *text)
{
	AUTO_TEXT struct text terms = { 0 };
	AUTO_TEXT struct text letters = { 0 };

	spell_event(event, text, &terms);
	if (event->attr.sample_period) {
		text_separate(&terms, ",");
		text_printf(&terms, "%s=%" PRIu64, event->attr.freq ? "freq" : "period",
		            (uint64_t)event->attr.sample_period);
	}
	if (event->per_core) {
		text_separate(&terms, ",");
		text_add(&terms, "percore=1");
	}
	if (*event->sampling_terms) {
		text_separate(&terms, ",");
		text_add(&terms, event->sampling_terms);
	}
	modifiers_describe(&event->attr, &letters);
	text_printf(&letters, "%s%s", event->flags.max_precise ? "P" : "",
	            event->flags.sample_read ? "S" : "");
	if (terms.length)
		text_printf(text, "/%s/%s", terms.data, text_string(&letters));
	else if (letters.length)
		text_printf(text, ":%s", letters.data);
	text->failed |= terms.failed || letters.failed;
}
