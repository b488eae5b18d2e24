#include "profile/hybrid.h"

#include "base/scan.h"
#include "profile/tally.h"

/* Where events of one name meet. A second event of one core goes with the others' second. */
struct pairing {
	struct intern_table names, turn_keys, merged_keys;
	VECTOR(uint32_t) turns;
	VECTOR(uint32_t) first_parts; /* By merged event. */
};

static void pairing_free(struct pairing *pairing)
{
	intern_table_free(&pairing->names);
	intern_table_free(&pairing->turn_keys);
	intern_table_free(&pairing->merged_keys);
	vector_free(&pairing->turns);
	vector_free(&pairing->first_parts);
}

void hybrid_free(struct hybrid *hybrid)
{
	vector_free(&hybrid->parts);
}

static bool is_kind_of_core(const char *pmu)
{
	return skip_prefix(pmu, "cpu_") || skip_prefix(pmu, "armv") || skip_prefix(pmu, "apple_");
}

/* A generic event has its PMU's type in the high half of its code. */
static const char *pmu_of_event(const struct recording_header *header,
                                const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t type = is_generic ? attr->config >> 32 : attr->type;

	vector_for_each(pmu, &header->pmus)
		if (type && pmu->type == type)
			return pmu->name;
	return "";
}

/* "cpu_core/cycles/u" gives "cpu_core" and "cycles:u". */
static void split_name(const char *name, struct text *pmu, struct text *rest)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');

	if (first == last) {
		text_add(rest, name);
		return;
	}
	text_add_bytes(pmu, name, first - name);
	text_add_bytes(rest, first + 1, last - first - 1);
	if (last[1] && !strchr(text_string(rest), ':'))
		text_add_char(rest, ':');
	text_add(rest, last + 1);
}

/* One code can mean different things on different cores. */
static bool is_raw_code(const char *name)
{
	size_t length = strcspn(name, ",:");

	return memchr(name, '=', length) || skip_prefix(name, "raw 0x") ||
	       (name[0] == 'r' && 1 + strspn(name + 1, "0123456789abcdefABCDEFx") == length);
}

static struct pmukit_error *pair_up(struct pairing *pairing, const char *name, uint32_t core,
                                    uint32_t *merged)
{
	uint32_t key[] = { 0, core }, id;

	TRY(event_name_intern(&pairing->names, name, &key[0]));
	TRY(intern_add(&pairing->turn_keys, key, sizeof(key), &id));
	while (id >= pairing->turns.count)
		TRY(vector_push(&pairing->turns, 0));
	key[1] = pairing->turns.items[id]++;
	return intern_add(&pairing->merged_keys, key, sizeof(key), merged);
}

static struct pmukit_error *add_part(struct hybrid *hybrid, struct pairing *pairing,
                                     struct named_stacks *named,
                                     const struct recording_header *header, uint32_t index)
{
	const struct event_total *event = &named->events.items[index];
	struct hybrid_part part = { .recorded = *event, .name = event->name };
	AUTO_TEXT struct text pmu = { 0 };
	AUTO_TEXT struct text name = { 0 };
	uint32_t core, id;

	split_name(event->name, &pmu, &name);
	if (!pmu.length)
		text_add(&pmu, pmu_of_event(header, &header->events.items[index]->attr));
	TRY(text_check(&pmu) ?: text_check(&name));

	bool has_core = is_kind_of_core(text_string(&pmu));

	TRY(place_table_add_name(&named->places, has_core ? pmu.data : "[unknown]", &core));
	part.core = has_core ? name_of_id(&named->places, core) : NULL;
	hybrid->has_cores |= has_core;
	for (uint32_t i = 0; i < event->stack_count; i++)
		named->stacks.items[event->first_stack + i].core = core;
	if (has_core && !is_raw_code(text_string(&name)))
		TRY(pair_up(pairing, text_string(&name), core, &part.merged));
	else
		TRY(intern_add(&pairing->merged_keys, &index, sizeof(index), &part.merged));
	if (part.merged >= pairing->first_parts.count) {
		TRY(vector_push(&pairing->first_parts, index));
		return vector_push(&hybrid->parts, part);
	}

	struct hybrid_part *first = &hybrid->parts.items[pairing->first_parts.items[part.merged]];

	if (!first->has_partners) {
		TRY(place_table_add_name(&named->places, text_string(&name), &id));
		first->name = name_of_id(&named->places, id);
	}
	part.name = first->name;
	hybrid->has_partners = first->has_partners = part.has_partners = true;
	return vector_push(&hybrid->parts, part);
}

struct pmukit_error *hybrid_find(struct hybrid *hybrid, struct named_stacks *named,
                                 const struct recording_header *header)
{
	AUTO(pairing_free) struct pairing pairing = { 0 };

	for (uint32_t index = 0; index < named->events.count; index++)
		TRY(add_part(hybrid, &pairing, named, header, index));
	return NULL;
}

static struct pmukit_error *merge_events(const struct hybrid *hybrid, struct named_stacks *named)
{
	named->events.count = 0;
	vector_for_each(part, &hybrid->parts) {
		const struct event_total *recorded = &part->recorded;

		if (part->merged == named->events.count)
			TRY(vector_push(&named->events,
			                (struct event_total){ .name = part->name }));

		struct event_total *event = &named->events.items[part->merged];

		if (recorded->whole.period > UINT64_MAX - event->whole.period)
			return error_period_overflow();
		weight_add(&event->kept, recorded->kept.samples, recorded->kept.period);
		weight_add(&event->whole, recorded->whole.samples, recorded->whole.period);
		event->stack_count += recorded->stack_count;
	}
	return NULL;
}

struct pmukit_error *hybrid_merge(const struct hybrid *hybrid, struct named_stacks *named)
{
	uint32_t first = 0;

	if (!hybrid->has_partners)
		return NULL;
	TRY(merge_events(hybrid, named));

	struct named_stack *stacks = calloc(named->stacks.count + 1, sizeof(*stacks));

	TRY_ALLOC(stacks);
	vector_for_each(event, &named->events) {
		event->first_stack = first;
		first += event->stack_count;
		event->stack_count = 0;
	}
	vector_for_each(stack, &named->stacks) {
		uint32_t merged = hybrid->parts.items[stack->event].merged;
		struct event_total *event = &named->events.items[merged];

		stack->event = merged;
		stacks[event->first_stack + event->stack_count++] = *stack;
	}
	free(named->stacks.items);
	named->stacks.items = stacks;
	named->stacks.capacity = named->stacks.count + 1;
	return NULL;
}
