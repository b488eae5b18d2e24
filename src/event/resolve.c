#include "event/resolve.h"

#include "base/scan.h"
#include "event/builtin.h"
#include "event/modifiers.h"
#include "event/terms.h"
#include "model/family.h"
#include <string.h>

/* On hybrid machines the top half of a generic or cache config names the core's PMU. */
#define EXTENDED_TYPE_SHIFT 32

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

static struct pmukit_error *add_on_source(struct resolver *resolver,
                                          const struct event_source *source, struct event **event)
{
	TRY(pmu_load(source->pmu));
	TRY(resolver_add(resolver, EVENT_PMU, source->pmu->type, source->pmu->name, event));
	(*event)->source = source;
	return NULL;
}

static struct pmukit_error *apply_terms(struct resolver *resolver, const struct term *used,
                                        struct event *event)
{
	return terms_apply(&resolver->scanner, &resolver->selector, used, event);
}

static struct pmukit_error *find_cores(struct resolver *resolver, const struct event_source **cores,
                                       size_t *count)
{
	const struct source_vector *sources;

	TRY(platform_sources(resolver->platform, &sources));
	*cores = sources->items;
	for (*count = 0; *count < sources->count && sources->items[*count].pmu->is_core;)
		++*count;
	return NULL;
}

static struct pmukit_error *add_named(struct resolver *resolver, const struct named_event *named,
                                      const struct term *used)
{
	struct event *event;

	TRY(add_on_source(resolver, named->source, &event));
	TRY(terms_apply_named(named, &resolver->selector, &resolver->list->arena, event));
	return apply_terms(resolver, used, event);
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

/* A name that the kernel maps by itself, or a raw code. */
struct portable {
	enum event_kind kind;
	uint32_t type;
	uint64_t config;
	const char *approximation; /* May be NULL. */
};

static bool parse_cache_name(const char *name, struct portable *portable)
{
	*portable = (struct portable){ .kind = EVENT_CACHE, .type = PERF_TYPE_HW_CACHE };
	if (ascii_lower(name[0]) == 'l' && name[1] == '2')
		portable->approximation = "as in perf, L2 here means the last-level cache (LLC)";
	return cache_event_parse(name, &portable->config);
}

static struct portable generic_event(const struct builtin_event *builtin)
{
	return (struct portable){ .kind = EVENT_GENERIC,
		                  .type = PERF_TYPE_HARDWARE,
		                  .config = builtin->config };
}

static bool parse_hardware_name(const char *name, struct portable *portable)
{
	const struct builtin_event *builtin = builtin_find(name);

	if (!builtin)
		return parse_cache_name(name, portable);
	*portable = generic_event(builtin);
	return builtin->kind == EVENT_GENERIC;
}

static bool parse_raw_code(const char *name, struct portable *portable)
{
	bool has_letter = ascii_lower(name[0]) == 'r';

	*portable = (struct portable){ .kind = EVENT_PMU, .type = PERF_TYPE_RAW };
	return (has_letter || (name[0] == '0' && ascii_lower(name[1]) == 'x')) &&
	       parse_hex(name + has_letter, &portable->config);
}

static bool sets_fields(const struct selector *selector, const struct pmu *pmu,
                        const struct term *used)
{
	for (size_t i = 0; i < selector->term_count; i++)
		if (&selector->terms[i] != used && term_is_field(pmu, &selector->terms[i]))
			return true;
	return false;
}

/* Fields change the hardware's code, so a generic name with fields becomes that code first. */
static struct pmukit_error *lower_to_code(struct resolver *resolver, struct event *event)
{
	struct hardware_event hardware = { 0 };

	if (event->source)
		source_map_event(resolver->platform, event->source, &event->attr, &hardware);
	if (!event->source || hardware.status != HARDWARE_MAPPED)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "cannot change the fields of %s: its code on %s is not known",
		                 resolver->selector.text, platform_name(resolver->platform));
	event->kind = EVENT_PMU;
	event->attr.type = event->source->pmu->type;
	event->attr.config = hardware.code;
	event->attr.config1 = hardware.extra;
	return NULL;
}

/* `source` is NULL on a machine with no core PMU. */
static struct pmukit_error *add_portable(struct resolver *resolver, const struct portable *portable,
                                         const struct event_source *source, bool use_own_type,
                                         const struct term *used)
{
	struct event *event;

	TRY(source ? add_on_source(resolver, source, &event)
	           : resolver_add(resolver, portable->kind, portable->type, "cpu", &event));

	uint32_t own_type = event->attr.type;

	event->kind = portable->kind;
	event->attr.type = use_own_type && portable->kind == EVENT_PMU ? own_type : portable->type;
	event->attr.config = portable->config;
	event->approximation = portable->approximation ?: "";
	if (portable->kind == EVENT_PMU)
		return apply_terms(resolver, used, event);
	if (sets_fields(&resolver->selector, source ? source->pmu : NULL, used))
		TRY(lower_to_code(resolver, event));
	else if (use_own_type && own_type != PMU_TYPE_UNKNOWN)
		event->attr.config |= (uint64_t)own_type << EXTENDED_TYPE_SHIFT;
	else
		event->core_type_unknown = use_own_type;
	return apply_terms(resolver, used, event);
}

/*
 * On IBM Z the raw type belongs to the sampler, which has two codes. Any other code means a
 * counter, and needs the counter facility's own type.
 */
static struct pmukit_error *add_s390_code(struct resolver *resolver, const struct portable *raw,
                                          const struct event_source *core)
{
	struct event *event;

	if (raw->config != 0xb0000 && raw->config != 0xbd000)
		return add_portable(resolver, raw, core, true, NULL);
	TRY(resolver_add(resolver, EVENT_PMU, PERF_TYPE_RAW, "cpum_sf", &event));
	event->attr.config = raw->config;
	return apply_terms(resolver, NULL, event);
}

static struct pmukit_error *add_on_each_core(struct resolver *resolver,
                                             const struct portable *portable)
{
	const struct event_source *cores;
	size_t count;

	TRY(find_cores(resolver, &cores, &count));
	if (!count)
		return add_portable(resolver, portable, NULL, false, NULL);
	if (portable->kind == EVENT_PMU && !strcmp(cores->pmu->name, "cpum_cf"))
		return add_s390_code(resolver, portable, cores);
	for (size_t i = 0; i < count; i++)
		TRY(add_portable(resolver, portable, &cores[i], count > 1, NULL));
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
	return apply_terms(resolver, used, event);
}

static struct pmukit_error *resolve_name(struct resolver *resolver, const char *name, bool *known)
{
	const struct builtin_event *builtin = builtin_find(name);
	struct portable portable;

	*known = true;
	if (builtin && builtin->kind != EVENT_GENERIC)
		return add_builtin(resolver, builtin, NULL);
	if (builtin)
		portable = generic_event(builtin);
	if (builtin || parse_cache_name(name, &portable))
		return add_on_each_core(resolver, &portable);
	/* Before raw codes, since a name such as "read" is also r and hex digits. */
	TRY(add_all_named(resolver, NULL, name, NULL, known));
	if (*known || !parse_raw_code(name, &portable))
		return NULL;
	*known = true;
	return add_on_each_core(resolver, &portable);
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
		TRY(add_on_source(resolver, source, &event));
		return apply_terms(resolver, NULL, event);
	}

	const char *name = name_in(naming)->word;

	TRY(add_all_named(resolver, source, name, naming, known));
	if (*known)
		return NULL;
	*known = true;
	TRY(find_cores(resolver, &cores, &core_count));
	if (source->pmu->is_core && parse_hardware_name(name, &portable))
		return add_portable(resolver, &portable, source, core_count > 1, naming);
	if (parse_raw_code(name, &portable))
		return add_portable(resolver, &portable, source, true, naming);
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
	return apply_terms(resolver, NULL, event);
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
	*is_pmu = first;
	if (!first || resolver->list->events.count > count_before)
		return NULL;

	const struct token *name = name_in(naming_term(selector, first->pmu));

	return point_at(&resolver->scanner, name->place,
	                error_unknown_event(resolver->platform, first, name->word));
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
		return add_on_each_core(resolver, &portable);
	TRY(platform_sources(resolver->platform, &sources));
	vector_for_each(source, sources)
		if (source->pmu->type ==
		    (portable.kind == EVENT_PMU ? type : config >> EXTENDED_TYPE_SHIFT))
			return add_portable(resolver, &portable, source, false, NULL);
	TRY(resolver_add(resolver, portable.kind, type, "", &event));
	event->attr.config = config;
	return apply_terms(resolver, NULL, event);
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

	if (!error)
		return NULL;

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

struct pmukit_error *resolve_selector(struct resolver *resolver)
{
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
	                        : error_unknown_event(resolver->platform, NULL, head));
}
