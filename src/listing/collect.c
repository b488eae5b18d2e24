#include "listing/listing.h"

#include "event/builtin.h"
#include "machine/tracefs.h"
#include <inttypes.h>
#include <string.h>

void listing_free(struct listing *listing)
{
	vector_free(&listing->entries);
	arena_free(&listing->arena);
}

static struct list_entry new_entry(enum list_class class, const char *name, const char *pmu,
                                   const char *topic)
{
	return (struct list_entry){
		.class = class,
		.name = name,
		.alias = "",
		.selector = name,
		.pmu = pmu,
		.topic = topic,
		.description = "",
		.long_description = "",
		.encoding = "",
		.approximation = "",
		.errata = "",
		.unit = "",
		.scale = 1,
		.instances = 1,
	};
}

static bool is_unexposed(struct platform *platform, const struct event_source *source)
{
	return source->pmu->is_modelled && machine_is_live(platform_machine(platform));
}

/* Adds a generic or cache event, unless the CPU is known to lack it. */
static struct pmukit_error *add_mapped(struct listing *listing, struct platform *platform,
                                       const struct event_source *source, uint64_t config,
                                       struct list_entry entry)
{
	struct perf_event_attr attr = {
		.type = entry.class == CLASS_CACHE ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE,
		.config = config,
	};
	struct hardware_event hardware;

	source_map_event(platform, source, &attr, &hardware);
	if (hardware.status == HARDWARE_ABSENT || hardware.status == HARDWARE_REFUSED)
		return NULL;
	entry.unconfirmed = hardware.status == HARDWARE_UNKNOWN;
	entry.unexposed = is_unexposed(platform, source);
	if (!entry.unconfirmed) {
		AUTO_TEXT struct text terms = { 0 };

		text_printf(&terms, "config=0x%" PRIx64, hardware.code);
		if (hardware.extra)
			text_printf(&terms, ",config1=0x%" PRIx64, hardware.extra);
		TRY(text_check(&terms));
		TRY_ALLOC(entry.encoding = arena_string(&listing->arena, terms.data));
	}
	return vector_push(&listing->entries, entry);
}

static struct list_entry builtin_entry(const struct builtin_event *event, enum list_class class,
                                       const char *pmu, const char *topic)
{
	struct list_entry entry = new_entry(class, event->name, pmu, topic);

	entry.alias = event->alias;
	entry.description = event->description;
	return entry;
}

static struct pmukit_error *add_generic(struct listing *listing, struct platform *platform,
                                        const struct event_source *source)
{
	for (const struct builtin_event *event = builtin_events; event->name; event++)
		if (event->kind == EVENT_GENERIC)
			TRY(add_mapped(listing, platform, source, event->config,
			               builtin_entry(event, CLASS_HARDWARE, source->pmu->name,
			                             "generic")));
	return NULL;
}

static struct pmukit_error *add_one_cache(struct listing *listing, struct platform *platform,
                                          const struct event_source *source, unsigned cache,
                                          unsigned operation, unsigned result)
{
	static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
		"the level 1 data cache", "the level 1 instruction cache", "the last-level cache",
		"the data TLB",           "the instruction TLB",           "the branch predictor",
		"the local memory node",
	};
	static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX] = { "Reads", "Writes",
		                                                            "Prefetches" };
	uint64_t config = cache_event_config(cache, operation, result);
	AUTO_TEXT struct text name = { 0 };

	if (!cache_event_name(config, &name))
		return NULL;
	TRY(text_check(&name));

	struct list_entry entry = new_entry(CLASS_CACHE, arena_string(&listing->arena, name.data),
	                                    source->pmu->name, "generic cache");

	entry.description = arena_printf(
		&listing->arena, "%s that %s %s", operations[operation],
		result == PERF_COUNT_HW_CACHE_RESULT_MISS ? "miss" : "access", caches[cache]);
	TRY_ALLOC(entry.name && entry.description);
	return add_mapped(listing, platform, source, config, entry);
}

static struct pmukit_error *add_cache(struct listing *listing, struct platform *platform,
                                      const struct event_source *source)
{
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (unsigned operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
			for (unsigned result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
				TRY(add_one_cache(listing, platform, source, cache, operation,
				                  result));
	return NULL;
}

static struct pmukit_error *add_software(struct listing *listing)
{
	for (const struct builtin_event *event = builtin_events; event->name; event++) {
		const char *pmu = event->kind == EVENT_TOOL ? "tool" : "software";

		if (event->kind != EVENT_GENERIC)
			TRY(vector_push(&listing->entries,
			                builtin_entry(event, CLASS_SOFTWARE, pmu, pmu)));
	}
	return NULL;
}

/* "uncore_imc" for uncore_imc_3. */
static const char *shared_pmu_name(struct arena *arena, const struct named_event *event)
{
	const struct pmu *pmu = event->source->pmu;
	const char *suffix = strrchr(pmu->name, '_');

	if (pmu->is_core)
		return pmu->name;
	if (suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")])
		return arena_substring(arena, pmu->name, suffix - pmu->name);
	return event->has_vendor && *event->vendor.pmu ? event->vendor.pmu : pmu->name;
}

static const char *vendor_terms(struct arena *arena, const struct catalog_event *vendor)
{
	AUTO_TEXT struct text terms = { 0 };

	for (size_t i = 0; i < vendor->term_count; i++) {
		text_separate(&terms, ",");
		text_printf(&terms, "%s=0x%" PRIx64, vendor->terms[i].field,
		            vendor->terms[i].value);
	}
	return terms.failed ? NULL : arena_string(arena, text_string(&terms));
}

static struct pmukit_error *add_named(struct listing *listing, const struct named_event *event,
                                      bool unexposed)
{
	struct arena *arena = &listing->arena;
	struct list_entry entry =
		new_entry(CLASS_PMU, event->name, shared_pmu_name(arena, event), "driver");

	TRY_ALLOC(entry.pmu);
	entry.description = event->description;
	entry.approximation = event->approximation;
	entry.encoding = event->terms;
	entry.scale = event->scale;
	entry.unit = event->unit;
	entry.unexposed = unexposed;
	if (event->has_vendor) {
		entry.topic = *event->vendor.topic ? event->vendor.topic : "other";
		entry.long_description = event->vendor.long_description;
		entry.errata = event->vendor.errata;
		entry.precise = event->vendor.precise;
		entry.has_data_address = event->vendor.has_data_address;
		entry.deprecated = event->vendor.deprecated;
		if (!*entry.encoding)
			TRY_ALLOC(entry.encoding = vendor_terms(arena, &event->vendor));
	}
	/* Drivers choose short names, which repeat between PMUs and hide behind built-in ones. */
	if ((!event->has_vendor && !event->source->pmu->is_core) || builtin_find(event->name))
		TRY_ALLOC(entry.selector = arena_printf(arena, "%s/%s/", entry.pmu, entry.name));
	return vector_push(&listing->entries, entry);
}

static struct pmukit_error *add_all_named(struct listing *listing, struct platform *platform,
                                          const struct event_source *source)
{
	AUTO_VECTOR struct named_event_vector events = { 0 };

	TRY(platform_list_events(platform, source, &events));
	vector_for_each(event, &events)
		TRY(add_named(listing, event, is_unexposed(platform, source)));
	return NULL;
}

struct pmukit_error *listing_add_events(struct listing *listing, struct platform *platform,
                                        unsigned classes)
{
	const struct source_vector *sources;

	if (classes & CLASS_SOFTWARE)
		TRY(add_software(listing));
	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources) {
		if (classes & CLASS_HARDWARE && source->pmu->is_core)
			TRY(add_generic(listing, platform, source));
		if (classes & CLASS_CACHE && source->pmu->is_core)
			TRY(add_cache(listing, platform, source));
		if (classes & CLASS_PMU)
			TRY(add_all_named(listing, platform, source));
	}
	return NULL;
}

struct pmukit_error *listing_add_tracepoints(struct listing *listing, struct platform *platform)
{
	AUTO_VECTOR struct tracepoint_vector found = { 0 };

	TRY(tracefs_find(platform_machine(platform), "*", "*", &found));
	vector_for_each(tracepoint, &found) {
		const char *name = arena_printf(&listing->arena, "%s:%s", tracepoint->system,
		                                tracepoint->name);

		TRY_ALLOC(name);
		TRY(vector_push(&listing->entries,
		                new_entry(CLASS_TRACEPOINT, name, "tracepoint", "tracepoint")));
	}
	return NULL;
}

static int compare_entries(const void *left, const void *right)
{
	const struct list_entry *a = left, *b = right;
	int order = COMPARE(a->class, b->class);

	order = order ? order : strcmp(a->topic, b->topic);
	order = order ? order : strcmp(a->pmu, b->pmu);
	return order ? order : strcasecmp(a->name, b->name);
}

void listing_sort(struct listing *listing)
{
	struct list_entry *kept = listing->entries.items;
	size_t count = 0;

	vector_sort(&listing->entries, compare_entries);
	vector_for_each(entry, &listing->entries) {
		if (count && !compare_entries(&kept[count - 1], entry))
			kept[count - 1].instances++;
		else
			kept[count++] = *entry;
	}
	listing->entries.count = count;
}
