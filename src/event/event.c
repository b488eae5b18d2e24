#include "event/event.h"

#include "event/modifiers.h"
#include "event/resolve.h"
#include "model/family.h"
#include <string.h>

void event_list_free(struct event_list *list)
{
	vector_free(&list->events);
	arena_free(&list->arena);
	list->selector_count = 0;
}

/* Each kind of core gives a count of its own, so its name says which: cpu_atom/cycles/u. */
static struct pmukit_error *name_by_core(struct resolver *resolver, struct event *event)
{
	const struct selector *selector = &resolver->selector;
	AUTO_TEXT struct text inside = { 0 };

	if (!selector->has_slashes || !pmu_name_matches("cpu", selector->head.word))
		if (!pmu_name_matches(event->pmu_name, selector->head.word))
			text_printf(&inside, "%s%s%s", selector->head.word,
			            selector->tail.word ? ":" : "", selector->tail.word ?: "");
	for (size_t i = 0; i < selector->term_count; i++) {
		const struct term *term = &selector->terms[i];

		text_separate(&inside, ",");
		text_printf(&inside, "%s%s%s", term->key.word, term->value.word ? "=" : "",
		            term->value.word ?: "");
	}
	TRY(text_check(&inside));
	TRY_ALLOC(event->name = arena_printf(&resolver->list->arena, "%s/%s/%s", event->pmu_name,
	                                     text_string(&inside), selector->modifiers.word ?: ""));
	return NULL;
}

static bool is_offline(const struct event *event)
{
	return event->source && event->source->pmu->is_offline;
}

/* If a selector has nothing else they stay, so that whoever opens them can say why they fail. */
static void drop_offline_pmus(struct event_list *list, size_t first)
{
	struct event *events = list->events.items;
	size_t kept = first;

	for (size_t i = first; i < list->events.count; i++) {
		if (is_offline(&events[i]))
			continue;
		if (kept < i) {
			events[kept] = events[i];
			events[kept].leader = kept;
		}
		kept++;
	}
	if (kept > first)
		list->events.count = kept;
}

static struct pmukit_error *parse_selector(struct resolver *resolver)
{
	struct event_list *list = resolver->list;
	size_t first = list->events.count;

	TRY(scan_selector(&resolver->scanner, &resolver->selector));
	TRY(resolve_selector(resolver));
	list->selector_count++;

	bool on_several_cores =
		list->events.count - first > 1 && event_is_on_core(&list->events.items[first + 1]);

	for (size_t i = first; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		TRY(modifiers_apply(&resolver->scanner, &resolver->selector.modifiers, event));
		if (resolver->selector.approximation && !*event->approximation)
			event->approximation = resolver->selector.approximation;
		if (on_several_cores && !event->has_own_name)
			TRY(name_by_core(resolver, event));
	}
	drop_offline_pmus(list, first);
	return NULL;
}

/* Software events, and PMUs such as msr, may join any group. */
static bool needs_counter(const struct event *event)
{
	return event_is_on_core(event) || (event->source && event->source->pmu->system_wide_only);
}

/* The kernel schedules a group on one PMU, so one that was spread over several must be split. */
static bool spans_pmus(const struct event *events, size_t count)
{
	const struct event_source *source = NULL;

	for (size_t i = 0; i < count; i++) {
		if (i && events[i].selector == events[i - 1].selector)
			return true;
		if (!needs_counter(&events[i]))
			continue;
		if (source && source != events[i].source)
			return true;
		source = events[i].source;
	}
	return false;
}

/* Into the platform's order, with those that have no PMU last. */
static struct pmukit_error *sort_by_source(struct resolver *resolver, struct event *events,
                                           size_t count)
{
	const struct event *typed =
		arena_copy(&resolver->list->arena, events, count * sizeof(*events));
	const struct source_vector *sources;

	TRY_ALLOC(typed);
	TRY(platform_sources(resolver->platform, &sources));
	for (size_t source = 0; source <= sources->count; source++)
		for (size_t i = 0; i < count; i++)
			if (typed[i].source ==
			    (source < sources->count ? &sources->items[source] : NULL))
				*events++ = typed[i];
	return NULL;
}

static struct pmukit_error *form_groups(struct resolver *resolver, size_t first)
{
	struct event_list *list = resolver->list;
	struct event *events = list->events.items;
	bool split = spans_pmus(events + first, list->events.count - first);
	size_t leader = first;

	if (split)
		TRY(sort_by_source(resolver, events + first, list->events.count - first));
	for (size_t i = first; i < list->events.count; i++) {
		if (split && events[i].source != events[leader].source)
			leader = i;
		events[i].leader = leader;
		events[i].in_braces = true;
		if (i == leader)
			continue;
		/* The kernel takes these from the leader alone, and refuses them on a member. */
		events[leader].attr.pinned |= events[i].attr.pinned;
		events[leader].attr.exclusive |= events[i].attr.exclusive;
		events[i].attr.pinned = events[i].attr.exclusive = 0;
	}
	return NULL;
}

static struct pmukit_error *parse_group(struct resolver *resolver)
{
	struct event_list *list = resolver->list;
	struct scanner *scanner = &resolver->scanner;
	size_t first = list->events.count;
	struct token modifiers;

	do
		TRY(parse_selector(resolver));
	while (scan_char(scanner, ','));
	if (!scan_char(scanner, '}'))
		return error_expected(scanner, *scanner->at == '{' ? "'}': groups do not nest"
		                                                   : "',' or the closing '}'");
	TRY(scan_group_modifiers(scanner, &modifiers));
	for (size_t i = first; i < list->events.count; i++)
		TRY(modifiers_apply(scanner, &modifiers, &list->events.items[i]));
	return form_groups(resolver, first);
}

static void map_to_hardware(struct platform *platform, struct event *event)
{
	if (*event->unencoded_terms)
		return;
	if (event->source) {
		/* libpfm4 and Intel's manuals give codes with the control bits set: r5300c0. */
		if (event->kind == EVENT_PMU && event->source->family)
			event->ignored_bits =
				event->attr.config & event->source->family->control_bits;
		event->attr.config ^= event->ignored_bits;
		source_map_event(platform, event->source, &event->attr, &event->hardware);
		event->attr.config ^= event->ignored_bits;
	} else if (event->kind != EVENT_GENERIC && event->kind != EVENT_CACHE) {
		event->hardware.status = HARDWARE_MAPPED;
		event->hardware.code = event->attr.config;
		event->hardware.extra = event->attr.config1;
	}
}

static struct pmukit_error *parse_items(struct resolver *resolver)
{
	struct scanner *scanner = &resolver->scanner;

	do
		TRY(scan_group_start(scanner) ? parse_group(resolver) : parse_selector(resolver));
	while (scan_char(scanner, ','));
	return scan_char(scanner, '\0') ? NULL
	                                : error_expected(scanner, "',' or the end of the list");
}

struct pmukit_error *event_list_parse(struct event_list *list, struct platform *platform,
                                      const char *text)
{
	size_t first = list->events.count;
	size_t selector_count = list->selector_count;
	struct resolver resolver;

	/* Not an initialiser, which would clear the selector's room for terms on every call. */
	resolver.list = list;
	resolver.platform = platform;
	resolver.scanner = (struct scanner){ text, text, &list->arena };

	struct pmukit_error *error = parse_items(&resolver);

	for (size_t i = first; !error && i < list->events.count; i++)
		map_to_hardware(platform, &list->events.items[i]);
	if (error) {
		list->events.count = first;
		list->selector_count = selector_count;
	}
	return error;
}

/* By the PMU's aliases, not its family, so that it holds for cores newer than pmukit too. */
static bool has_code(const struct event *event, const char *alias, uint64_t mask, uint64_t code)
{
	return event_is_on_core(event) && (event->hardware.code & mask) == code &&
	       pmu_find_alias(event->source->pmu, alias);
}

bool event_is_topdown(const struct event *event)
{
	return has_code(event, "slots", INTEL_TOPDOWN_MASK, INTEL_TOPDOWN);
}

struct pmukit_error *event_group_sampler(const struct event_list *list, size_t leader,
                                         size_t *sampler)
{
	const struct event *events = list->events.items;
	bool passes_on = false;

	*sampler = leader;
	if (!event_is_on_core(&events[leader]))
		return NULL;
	TRY(pmu_load_aliases(events[leader].source->pmu));
	for (size_t i = leader + 1; i < list->events.count && events[i].leader == leader; i++) {
		bool is_topdown = event_is_topdown(&events[i]);

		passes_on |= is_topdown;
		if (!is_topdown && *sampler == leader)
			*sampler = i;
	}
	if (!passes_on && !has_code(&events[leader], "mem-loads-aux", 0xffff, INTEL_LOAD_HELPER))
		*sampler = leader;
	return NULL;
}
