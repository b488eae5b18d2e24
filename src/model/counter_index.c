#include "model/counter_index.h"

#include "base/scan.h"

static bool encode(const struct pmu *pmu, const struct catalog_event *event, uint64_t *code)
{
	uint64_t words[CONFIG_WORDS] = { 0 };

	for (size_t i = 0; i < event->term_count; i++) {
		const struct pmu_format *format = pmu_find_format(pmu, event->terms[i].field);

		if (!format || !pmu_format_put(format, event->terms[i].value, words))
			return false;
	}
	*code = words[0];
	return true;
}

/* Codes with the same event and unit mask end up next to each other. */
static int compare_codes(const void *a, const void *b)
{
	const struct listed_counters *left = a, *right = b;

	return COMPARE((uint16_t)left->code, (uint16_t)right->code)
	               ?: COMPARE(left->code, right->code);
}

static int compare_selectors(const void *code, const void *listed)
{
	return COMPARE((uint16_t) * (const uint64_t *)code,
	               (uint16_t)((const struct listed_counters *)listed)->code);
}

static int compare_names(const void *name, const void *listed)
{
	return name_compare(name, ((const struct listed_counters *)listed)->name);
}

/* Events that share a code are one event to the hardware, so what one may do, all may. */
static size_t merge_equal_codes(struct listed_counters *events, size_t count)
{
	size_t kept = 0;

	qsort(events, count, sizeof(*events), compare_codes);
	for (size_t i = 0; i < count; i++) {
		if (!kept || events[kept - 1].code != events[i].code) {
			events[kept++] = events[i];
			continue;
		}
		events[kept - 1].general |= events[i].general;
		events[kept - 1].general_smt_off |= events[i].general_smt_off;
		events[kept - 1].taken_alone &= events[i].taken_alone;
	}
	return kept;
}

struct pmukit_error *counter_index_build(const struct pmu_rules *rules, struct counter_index *index)
{
	struct arena *arena = machine_arena(platform_machine(rules->platform));
	AUTO_VECTOR struct named_event_vector events = { 0 };
	struct listed_counters *by_name, *by_code;

	TRY(platform_list_events(rules->platform, rules->source, &events));
	TRY_ALLOC(by_name = ARENA_NEW(arena, struct listed_counters, events.count));
	TRY_ALLOC(by_code = ARENA_NEW(arena, struct listed_counters, events.count));
	*index = (struct counter_index){ .by_name = by_name, .by_code = by_code };
	vector_for_each(event, &events) {
		const struct catalog_event *vendor = &event->vendor;

		if (!event->has_vendor || !(vendor->general_counters | vendor->fixed_counters))
			continue;

		struct listed_counters listed = {
			.name = vendor->name,
			.taken_alone = vendor->taken_alone,
			.general = vendor->general_counters,
			.general_smt_off = vendor->general_counters_smt_off,
			.fixed = vendor->fixed_counters,
		};

		listed.has_code = encode(rules->source->pmu, vendor, &listed.code);
		by_name[index->name_count++] = listed;
		if (listed.has_code && listed.general)
			by_code[index->code_count++] = listed;
		index->general |= listed.general;
		index->has_smt_off |= listed.general_smt_off != 0;
		index->has_taken_alone |= listed.taken_alone;
	}
	index->code_count = merge_equal_codes(by_code, index->code_count);
	return NULL;
}

const struct listed_counters *counter_index_by_name(const struct counter_index *index,
                                                    const char *name)
{
	if (!*name || !index->name_count)
		return NULL;
	return bsearch(name, index->by_name, index->name_count, sizeof(*index->by_name),
	               compare_names);
}

const struct listed_counters *counter_index_by_code(const struct counter_index *index,
                                                    uint64_t code)
{
	const struct listed_counters key = { .code = code };

	if (!index->code_count)
		return NULL;
	return bsearch(&key, index->by_code, index->code_count, sizeof(key), compare_codes)
	               ?: bsearch(&code, index->by_code, index->code_count, sizeof(key),
	                          compare_selectors);
}
