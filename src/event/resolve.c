#include "event/resolve.h"

#include "base/scan.h"
#include "event/foreign_names.h"
#include "event/modifiers.h"
#include "event/portable.h"
#include "event/terms.h"
#include "model/family.h"
#include <string.h>

struct pmukit_error *resolver_add(struct resolver *resolver, enum event_kind kind, uint32_t type,
                                  const char *pmu_name, struct event **event)
{
	struct event_list *list = resolver->list;

	TRY(vector_reserve(&list->events, list->events.count + 1));
	*event = &list->events.items[list->events.count];
	if (list->events.count == MAX_EVENTS)
		return error_new(PMUKIT_LIMIT, "more than %d events", MAX_EVENTS);
	**event = (struct event){
		.name = resolver->selector.text,
		.typed = resolver->selector.text,
		.pmu_name = pmu_name,
		.selector = list->selector_count,
		.leader = list->events.count,
		.kind = kind,
		.attr = { .type = type, .size = sizeof(struct perf_event_attr) },
		.unencoded_terms = "",
		.vendor_name = "",
		.approximation = "",
		.sampling_terms = "",
		.scale = 1,
		.unit = "",
	};
	list->events.count++;
	return NULL;
}

struct pmukit_error *resolver_add_on_source(struct resolver *resolver,
                                            const struct event_source *source, struct event **event)
{
	TRY(pmu_load(source->pmu));
	TRY(resolver_add(resolver, EVENT_PMU, source->pmu->type, source->pmu->name, event));
	(*event)->source = source;
	return NULL;
}

struct pmukit_error *resolver_apply_terms(struct resolver *resolver, const struct term *used,
                                          struct event *event)
{
	return terms_apply(&resolver->scanner, &resolver->selector, used, event);
}

static struct pmukit_error *add_named(struct resolver *resolver, const struct named_event *named,
                                      const struct term *used)
{
	struct event *event;

	TRY(resolver_add_on_source(resolver, named->source, &event));
	TRY(terms_apply_named(named, &resolver->selector, &resolver->list->arena, event));
	return resolver_apply_terms(resolver, used, event);
}

static struct pmukit_error *add_all_named(struct resolver *resolver,
                                          const struct event_source *only, const char *name,
                                          const struct term *used, bool *known)
{
	AUTO_VECTOR struct named_event_vector found = { 0 };

	TRY(platform_find_events(resolver->platform, only, name, &found));
	vector_for_each(named, &found)
		TRY(add_named(resolver, named, used));
	*known = found.count;
	return NULL;
}

static struct pmukit_error *
add_builtin(struct resolver *resolver, const struct builtin_event *builtin, const struct term *used)
{
	bool is_tool = builtin->kind == EVENT_TOOL;
	struct event *event;

	TRY(resolver_add(resolver, builtin->kind, is_tool ? PMU_TYPE_UNKNOWN : PERF_TYPE_SOFTWARE,
	                 is_tool ? "tool" : "software", &event));
	event->attr.config = builtin->config;
	event->unit = is_tool ? "ns" : "";
	return resolver_apply_terms(resolver, used, event);
}

static struct pmukit_error *resolve_name(struct resolver *resolver, const char *name, bool *known)
{
	const struct builtin_event *builtin = builtin_find(name);
	struct portable portable;

	*known = true;
	if (builtin && builtin->kind != EVENT_GENERIC)
		return add_builtin(resolver, builtin, NULL);
	if (builtin)
		portable = portable_generic(builtin);
	if (builtin || portable_parse_cache(name, &portable))
		return resolver_add_on_each_core(resolver, &portable);
	/* Before raw codes, since a name such as "read" is also r and hex digits. */
	TRY(add_all_named(resolver, NULL, name, NULL, known));
	if (*known || !portable_parse_raw(name, &portable))
		return NULL;
	*known = true;
	return resolver_add_on_each_core(resolver, &portable);
}

/* "c0" is a number that lacks its 0x. */
static bool is_name(const char *value)
{
	uint64_t number;

	return ascii_is_letter(value[0]) && !parse_hex(value, &number);
}

/* The term that names an event in pmu/.../: a lone word, or event=NAME. NULL if there is none. */
static const struct term *naming_term(const struct selector *selector, const struct pmu *pmu)
{
	for (size_t i = 0; i < selector->term_count; i++) {
		const struct term *term = &selector->terms[i];
		const char *value = term->value.word;

		if (value ? name_equal(term->key.word, "event") && is_name(value)
		          : !term_is_field(pmu, term) && !term_is_general(term))
			return term;
	}
	return NULL;
}

static const struct token *name_in(const struct term *term)
{
	return term->value.word ? &term->value : &term->key;
}

/* pmu/terms/ on one PMU. `*known` is false if the terms name an event that it lacks. */
static struct pmukit_error *resolve_on_source(struct resolver *resolver,
                                              const struct event_source *source, bool *known)
{
	const struct event_source *cores;
	struct portable portable;
	struct event *event;
	size_t core_count;

	TRY(pmu_load(source->pmu));

	const struct term *naming = naming_term(&resolver->selector, source->pmu);

	*known = true;
	if (!naming) {
		TRY(resolver_add_on_source(resolver, source, &event));
		return resolver_apply_terms(resolver, NULL, event);
	}

	const char *name = name_in(naming)->word;

	TRY(add_all_named(resolver, source, name, naming, known));
	if (*known)
		return NULL;
	*known = true;
	TRY(resolver_find_cores(resolver, &cores, &core_count));
	if (source->pmu->is_core && portable_parse_name(name, &portable))
		return resolver_add_portable(resolver, &portable, source, core_count > 1, naming);
	if (portable_parse_raw(name, &portable))
		return resolver_add_portable(resolver, &portable, source, true, naming);
	*known = false;
	return NULL;
}

/* software/config=N/ and software/NAME/ are software events like any other. */
static struct pmukit_error *resolve_software(struct resolver *resolver)
{
	const struct term *naming = naming_term(&resolver->selector, NULL);
	const struct builtin_event *builtin = naming ? builtin_find(name_in(naming)->word) : NULL;
	struct event *event;

	if (builtin && builtin->kind == EVENT_SOFTWARE)
		return add_builtin(resolver, builtin, naming);
	TRY(resolver_add(resolver, EVENT_SOFTWARE, PERF_TYPE_SOFTWARE, "software", &event));
	return resolver_apply_terms(resolver, NULL, event);
}

/*
 * As in perf, "cpu" also means the core PMU of a machine that calls it something else. So does the
 * family's usual name, such as cpu_core where a hybrid model shows only "cpu".
 */
static bool source_is_meant(const struct event_source *source, const char *pattern)
{
	return pmu_name_matches(source->pmu->name, pattern) ||
	       (source->pmu->is_core && name_equal(pattern, "cpu")) ||
	       (source->family && name_equal(pattern, source->family->pmu_name));
}

/* A model has one PMU for all of a unit's instances, so cha_0/.../ is that PMU under this name. */
static struct pmukit_error *resolve_instance(struct resolver *resolver,
                                             const struct source_vector *sources,
                                             const struct event_source **found)
{
	const char *name = resolver->selector.head.word, *number = strrchr(name, '_');
	uint64_t instance;
	bool known;

	if (machine_has_files(platform_machine(resolver->platform)) || !number ||
	    !parse_u64(number + 1, &instance))
		return NULL;

	const char *unit = arena_substring(&resolver->list->arena, name, number - name);

	TRY_ALLOC(unit);
	vector_for_each(source, sources) {
		if (!pmu_name_matches(source->pmu->name, unit) ||
		    (source->family && !source->family->pmu_name_varies))
			continue;
		*found = source;
		TRY(resolve_on_source(resolver, source, &known));
		if (known)
			vector_last(&resolver->list->events)->pmu_name = name;
		break;
	}
	return NULL;
}

static struct pmukit_error *resolve_pmu(struct resolver *resolver, bool *is_pmu)
{
	const struct selector *selector = &resolver->selector;
	const struct event_source *first = NULL;
	const struct source_vector *sources;
	size_t count_before = resolver->list->events.count;
	bool known;

	*is_pmu = name_equal(selector->head.word, "software");
	if (*is_pmu)
		return resolve_software(resolver);
	TRY(platform_sources(resolver->platform, &sources));
	vector_for_each(source, sources) {
		if (!source_is_meant(source, selector->head.word))
			continue;
		first = first ?: source;
		TRY(resolve_on_source(resolver, source, &known));
	}
	if (!first)
		TRY(resolve_instance(resolver, sources, &first));
	*is_pmu = first;
	if (!first || resolver->list->events.count > count_before)
		return NULL;

	const struct token *name = name_in(naming_term(selector, first->pmu));

	return point_at(&resolver->scanner, name->place,
	                error_unknown_event(resolver, first, name->word));
}

/* TYPE:CONFIG */
static struct pmukit_error *add_numeric(struct resolver *resolver, uint32_t type, uint64_t config)
{
	struct portable portable = { .kind = EVENT_PMU, .type = type, .config = config };
	const struct source_vector *sources;
	struct event *event;

	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		portable.kind = type == PERF_TYPE_HARDWARE ? EVENT_GENERIC : EVENT_CACHE;
	if (type == PERF_TYPE_SOFTWARE)
		return add_builtin(
			resolver,
			&(struct builtin_event){ .kind = EVENT_SOFTWARE, .config = config }, NULL);
	if (portable.kind != EVENT_PMU && config >> EXTENDED_TYPE_SHIFT == 0)
		return resolver_add_on_each_core(resolver, &portable);
	TRY(platform_sources(resolver->platform, &sources));
	vector_for_each(source, sources)
		if (source->pmu->type ==
		    (portable.kind == EVENT_PMU ? type : config >> EXTENDED_TYPE_SHIFT))
			return resolver_add_portable(resolver, &portable, source, false, NULL);
	TRY(resolver_add(resolver, portable.kind, type, "", &event));
	event->attr.config = config;
	return resolver_apply_terms(resolver, NULL, event);
}

/* a:b is a tracepoint. If it is not, see whether it is libpfm4's EVENT:UMASK or a bad modifier. */
static struct pmukit_error *resolve_pair(struct resolver *resolver)
{
	const struct selector *selector = &resolver->selector;
	uint64_t type, config;
	bool known;

	if (parse_u64(selector->head.word, &type) && type < PMU_TYPE_UNKNOWN &&
	    parse_u64(selector->tail.word, &config))
		return add_numeric(resolver, type, config);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = resolve_tracepoints(resolver);

	if (!error || pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);

	const char *dotted = arena_printf(&resolver->list->arena, "%s.%s", selector->head.word,
	                                  selector->tail.word);

	TRY_ALLOC(dotted);
	TRY(add_all_named(resolver, NULL, dotted, NULL, &known));
	if (known)
		return NULL;
	TRY(resolve_name(resolver, selector->head.word, &known));
	if (known)
		TRY(modifiers_apply(&resolver->scanner, &selector->tail,
		                    vector_last(&resolver->list->events)));
	return TAKE(error);
}

static struct pmukit_error *choose_foreign_event(struct resolver *resolver)
{
	struct selector *selector = &resolver->selector;
	struct pmukit_error *error =
		foreign_name_choose(resolver->platform, &selector->foreign_name);

	if (error)
		return point_at(&resolver->scanner, selector->head.place, error);
	*selector->foreign_word = selector->foreign_name->ours;
	selector->approximation = selector->foreign_name->approximation;
	return NULL;
}

struct pmukit_error *resolve_selector(struct resolver *resolver)
{
	if (resolver->selector.foreign_name)
		TRY(choose_foreign_event(resolver));

	const struct selector *selector = &resolver->selector;
	const char *head = selector->head.word;
	bool known = false;

	if (selector->is_breakpoint)
		return resolve_breakpoint(resolver);
	if (selector->tail.word)
		return resolve_pair(resolver);
	if (selector->has_slashes && !builtin_find(head))
		TRY(resolve_pmu(resolver, &known));
	if (!known)
		TRY(resolve_name(resolver, head, &known));
	if (known)
		return NULL;
	return point_at(&resolver->scanner, selector->head.place,
	                selector->has_slashes && !strchr(head, '.')
	                        ? error_unknown_pmu(resolver->platform, head)
	                        : error_unknown_event(resolver, NULL, head));
}
