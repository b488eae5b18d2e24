/* Reading a model's events and metrics through its layers. */
#include "catalog/layer.h"
#include <string.h>

#define NOT_FOUND SIZE_MAX
/* A position is a part's number above these bits, and a place among its namesakes in them. */
#define NAMESAKE_BITS 20

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight bytes in lower case: each sum carries into a byte's top bit when it passes 'A' or 'Z'. */
static inline uint64_t lower_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));

	uint64_t low_bits = word & EVERY_BYTE(0x7f);
	uint64_t upper = (low_bits + EVERY_BYTE(0x80 - 'A')) & ~(low_bits + EVERY_BYTE(0x7f - 'Z'));

	return word | (upper & ~word & EVERY_BYTE(0x80)) >> 2;
}

/* name_equal(), a word at a time: most of a look-up's time would go there. */
static bool same_name(const char *a, const char *b)
{
	size_t length = strlen(a);

	if (length < sizeof(uint64_t))
		return name_equal(a, b);
	if (strlen(b) != length)
		return false;

	size_t last = length - sizeof(uint64_t);

	for (size_t i = 0; i < last; i += sizeof(uint64_t))
		if (lower_word(a + i) != lower_word(b + i))
			return false;
	return lower_word(a + last) == lower_word(b + last);
}

/* The first of the part's events that have this name. */
static size_t find_name(const struct model_part *part, const char *name, uint32_t hash)
{
	for (size_t probe = 0; probe < part->slot_count; probe++) {
		uint32_t slot;

		memcpy(&slot,
		       part->slots + ((hash + probe) & (part->slot_count - 1)) * sizeof(slot),
		       sizeof(slot));
		slot = le32toh(slot);
		if (slot == 0 || slot > part->event_count)
			break;

		const char *stored = layer_string(part->layer, part->events[slot - 1].name);

		if (same_name(name, stored))
			return slot - 1;
	}
	return NOT_FOUND;
}

static bool name_continues(const struct model_part *part, size_t index)
{
	return (part->events[index].flags & STORED_NAME_CONTINUES) && index + 1 < part->event_count;
}

static bool part_has(const struct model_part *part, const struct catalog_event *event)
{
	size_t index = find_name(part, event->name, stored_name_hash(event->name));

	for (; index != NOT_FOUND; index = name_continues(part, index) ? index + 1 : NOT_FOUND)
		if (!strcmp(layer_string(part->layer, part->events[index].pmu), event->pmu) &&
		    !strcmp(layer_string(part->layer, part->events[index].compat), event->compat))
			return true;
	return false;
}

static bool is_replaced(const struct catalog_model *model, const struct model_part *part,
                        const struct catalog_event *event)
{
	for (const struct model_part *later = model->parts.items; later < part; later++)
		if (part_has(later, event))
			return true;
	return false;
}

static double read_double(uint64_t stored)
{
	return (union double_bits){ .bits = le64toh(stored) }.value;
}

/* Fails if the event is damaged. */
static bool read_event(const struct model_part *part, size_t index, struct catalog_event *event)
{
	const struct layer *layer = part->layer;
	const struct stored_event *stored = &part->events[index];
	const struct stored_term *terms =
		layer_array(layer, stored->terms, stored->term_count * sizeof(*terms));

	if (!terms || stored->term_count > CATALOG_MAX_TERMS)
		return false;
	event->name = layer_string(layer, stored->name);
	event->pmu = layer_string(layer, stored->pmu);
	event->compat = layer_string(layer, stored->compat);
	event->topic = layer_string(layer, stored->topic);
	event->description = layer_string(layer, stored->description);
	event->long_description = layer_string(layer, stored->long_description);
	event->errata = layer_string(layer, stored->errata);
	event->unit = layer_string(layer, stored->unit);
	event->term_count = stored->term_count;
	for (size_t i = 0; i < event->term_count; i++)
		event->terms[i] = (struct catalog_term){ layer_string(layer, terms[i].field),
			                                 le64toh(terms[i].value) };
	event->period = le64toh(stored->period);
	event->scale = read_double(stored->scale);
	event->general_counters = le64toh(stored->general_counters);
	event->general_counters_smt_off = le64toh(stored->general_counters_smt_off);
	event->fixed_counters = le64toh(stored->fixed_counters);
	event->precise = stored->precise;
	event->taken_alone = stored->flags & STORED_TAKEN_ALONE;
	event->has_data_address = stored->flags & STORED_DATA_ADDRESS;
	event->per_package = stored->flags & STORED_PER_PACKAGE;
	event->deprecated = stored->flags & STORED_DEPRECATED;
	return true;
}

bool catalog_next_event_named(const struct catalog_model *model, const char *name, size_t *position,
                              struct catalog_event *event)
{
	while (*position >> NAMESAKE_BITS < model->parts.count) {
		const struct model_part *part = &model->parts.items[*position >> NAMESAKE_BITS];
		size_t namesake = *position & BITS(0, NAMESAKE_BITS - 1);
		size_t first = find_name(part, name, stored_name_hash(name));
		bool found = first != NOT_FOUND && first + namesake < part->event_count;

		if (!found || !name_continues(part, first + namesake))
			*position |= BITS(0, NAMESAKE_BITS - 1);
		++*position;
		if (found && read_event(part, first + namesake, event) &&
		    !is_replaced(model, part, event))
			return true;
	}
	return false;
}

static int compare_events(const void *first, const void *second)
{
	const struct catalog_event *a = first, *b = second;

	return name_compare(a->name, b->name) ?: strcmp(a->pmu, b->pmu) ?: strcmp(a->compat, b->compat);
}

struct pmukit_error *catalog_events(const struct catalog_model *model,
                                    struct catalog_event_vector *events)
{
	size_t start = events->count;

	vector_for_each(part, &model->parts) {
		TRY(vector_reserve(events, events->count + part->event_count));
		for (size_t i = 0; i < part->event_count; i++) {
			struct catalog_event event = { 0 };

			if (!read_event(part, i, &event))
				return layer_damaged(part->layer);
			if (!is_replaced(model, part, &event))
				TRY(vector_push(events, event));
		}
	}
	if (model->parts.count > 1 && events->count > start)
		qsort(events->items + start, events->count - start, sizeof(*events->items),
		      compare_events);
	return NULL;
}

static struct catalog_metric read_metric(const struct model_part *part, size_t index)
{
	const struct layer *layer = part->layer;
	const struct stored_metric *stored = &part->metrics[index];

	return (struct catalog_metric){
		.name = layer_string(layer, stored->name),
		.pmu = layer_string(layer, stored->pmu),
		.compat = layer_string(layer, stored->compat),
		.formula = layer_string(layer, stored->formula),
		.threshold = layer_string(layer, stored->threshold),
		.groups = layer_string(layer, stored->groups),
		.description = layer_string(layer, stored->description),
		.long_description = layer_string(layer, stored->long_description),
		.scale = read_double(stored->scale),
		.unit = layer_string(layer, stored->unit),
		.aggregation = layer_string(layer, stored->aggregation),
	};
}

static int compare_metrics(const void *first, const void *second)
{
	const struct catalog_metric *a = first, *b = second;

	return name_compare(a->name, b->name) ?: strcmp(a->pmu, b->pmu) ?: strcmp(a->compat, b->compat);
}

struct pmukit_error *catalog_metrics(const struct catalog_model *model,
                                     struct catalog_metric_vector *metrics)
{
	size_t start = metrics->count;

	vector_for_each(part, &model->parts) {
		size_t later_count = metrics->count - start;

		for (size_t i = 0; i < part->metric_count; i++) {
			struct catalog_metric metric = read_metric(part, i);

			if (!later_count || !bsearch(&metric, metrics->items + start, later_count,
			                             sizeof(metric), compare_metrics))
				TRY(vector_push(metrics, metric));
		}
		if (later_count)
			qsort(metrics->items + start, metrics->count - start,
			      sizeof(*metrics->items), compare_metrics);
	}
	return NULL;
}
