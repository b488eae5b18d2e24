#include "event/portable.h"

#include "base/scan.h"
#include "event/terms.h"
#include <string.h>

struct pmukit_error *resolver_find_cores(struct resolver *resolver,
                                         const struct event_source **cores, size_t *count)
{
	const struct source_vector *sources;

	TRY(platform_sources(resolver->platform, &sources));
	*cores = sources->items;
	for (*count = 0; *count < sources->count && sources->items[*count].pmu->is_core;)
		++*count;
	return NULL;
}

bool portable_parse_cache(const char *name, struct portable *portable)
{
	*portable = (struct portable){ .kind = EVENT_CACHE, .type = PERF_TYPE_HW_CACHE };
	if (ascii_lower(name[0]) == 'l' && name[1] == '2')
		portable->approximation = "as in perf, L2 here means the last-level cache (LLC)";
	return cache_event_parse(name, &portable->config);
}

struct portable portable_generic(const struct builtin_event *builtin)
{
	return (struct portable){ .kind = EVENT_GENERIC,
		                  .type = PERF_TYPE_HARDWARE,
		                  .config = builtin->config };
}

bool portable_parse_name(const char *name, struct portable *portable)
{
	const struct builtin_event *builtin = builtin_find(name);

	if (!builtin)
		return portable_parse_cache(name, portable);
	*portable = portable_generic(builtin);
	return builtin->kind == EVENT_GENERIC;
}

bool portable_parse_raw(const char *name, struct portable *portable)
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

struct pmukit_error *resolver_add_portable(struct resolver *resolver,
                                           const struct portable *portable,
                                           const struct event_source *source, bool use_own_type,
                                           const struct term *used)
{
	struct event *event;

	TRY(source ? resolver_add_on_source(resolver, source, &event)
	           : resolver_add(resolver, portable->kind, portable->type, "cpu", &event));

	uint32_t own_type = event->attr.type;

	event->kind = portable->kind;
	event->attr.type = use_own_type && portable->kind == EVENT_PMU ? own_type : portable->type;
	event->attr.config = portable->config;
	event->approximation = portable->approximation ?: "";
	if (portable->kind == EVENT_PMU)
		return resolver_apply_terms(resolver, used, event);
	if (sets_fields(&resolver->selector, source ? source->pmu : NULL, used))
		TRY(lower_to_code(resolver, event));
	else if (use_own_type && own_type != PMU_TYPE_UNKNOWN)
		event->attr.config |= (uint64_t)own_type << EXTENDED_TYPE_SHIFT;
	else
		event->core_type_unknown = use_own_type;
	return resolver_apply_terms(resolver, used, event);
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
		return resolver_add_portable(resolver, raw, core, true, NULL);
	TRY(resolver_add(resolver, EVENT_PMU, PERF_TYPE_RAW, "cpum_sf", &event));
	event->attr.config = raw->config;
	return resolver_apply_terms(resolver, NULL, event);
}

struct pmukit_error *resolver_add_on_each_core(struct resolver *resolver,
                                               const struct portable *portable)
{
	const struct event_source *cores;
	size_t count;

	TRY(resolver_find_cores(resolver, &cores, &count));
	if (!count)
		return resolver_add_portable(resolver, portable, NULL, false, NULL);
	if (portable->kind == EVENT_PMU && !strcmp(cores->pmu->name, "cpum_cf"))
		return add_s390_code(resolver, portable, cores);
	for (size_t i = 0; i < count; i++)
		TRY(resolver_add_portable(resolver, portable, &cores[i], count > 1, NULL));
	return NULL;
}
