#include "profile/merge.h"
#include "stats/imbalance.h"

void merge_free(struct merge *merge)
{
	vector_free(&merge->spreads);
	vector_free(&merge->event_recordings);
	intern_table_free(&merge->event_names);
	intern_table_free(&merge->event_keys);
}

/* By name: how many of one recording's events have had it. */
struct turn_vector VECTOR_OF(uint32_t);

/* If a recording has a name twice, the second goes with the others' second: they are not added. */
static struct pmukit_error *find_event(struct merge *merge, struct turn_vector *turns,
                                       const char *name, uint32_t *index)
{
	uint32_t id;

	TRY(event_name_intern(&merge->event_names, name, &id));
	while (id >= turns->count)
		TRY(vector_push(turns, 0));

	uint32_t key[] = { id, turns->items[id]++ };

	return intern_add(&merge->event_keys, key, sizeof(key), index);
}

static struct pmukit_error *add_event(struct merge *merge, struct named_stacks *named,
                                      const struct event_total *event, size_t index)
{
	if (index == named->events.count) {
		uint32_t name;

		TRY(place_table_add_name(&named->places, event->name, &name));
		TRY(vector_push(&named->events,
		                (struct event_total){ .name = name_of_id(&named->places, name) }));
		TRY(vector_push(&merge->event_recordings, 0));
	}

	struct event_total *total = &named->events.items[index];

	weight_add(&total->kept, event->kept.samples, event->kept.period);
	weight_add(&total->whole, event->whole.samples, event->whole.period);
	merge->event_recordings.items[index]++;
	return NULL;
}

static struct pmukit_error *copy_value(struct place_table *places, const struct row_table *part,
                                       const struct row *row, size_t column, uint64_t *value)
{
	const struct place_table *source = &part->named->places;
	enum value_kind kind = sort_key_facts[part->order.keys[column]].kind;
	uint32_t id;

	*value = row_value(part, row, column);
	if (kind == VALUE_NAME)
		TRY(place_table_add_name(places, name_of_id(source, *value), &id));
	else if (kind == VALUE_PLACE)
		TRY(place_table_copy_place(places, &source->places.items[*value], &id));
	else
		return NULL;
	*value = id;
	return NULL;
}

/* Each merged row is a context of its own, numbered as the row is. */
static struct pmukit_error *add_row(struct merge *merge, struct place_table *places,
                                    struct row_table *table, const struct row_table *part,
                                    const struct row *row, uint32_t event)
{
	size_t count = part->order.count, size = (count + 1) * sizeof(uint64_t);
	uint64_t values[KEY_COUNT + 1], period = row->children_period;
	uint32_t id;

	for (size_t i = 0; i < count; i++)
		TRY(copy_value(places, part, row, i, &values[i]));
	values[count] = event;
	TRY(intern_add(&table->contexts, values, size, &id));
	if (id == table->rows.count) {
		TRY(vector_push(&table->rows, (struct row){ .context = id, .event = event }));
		TRY(vector_push(&merge->spreads,
		                (struct spread){ period, period, merge->recordings, 0 }));
	}

	struct spread *spread = &merge->spreads.items[id];

	weight_add(&table->rows.items[id].self, row->self.samples, row->self.period);
	table->rows.items[id].children_period += period;
	if (period > spread->most) {
		spread->most = period;
		spread->most_recording = merge->recordings;
	}
	spread->least = MIN(spread->least, period);
	spread->recordings++;
	return NULL;
}

struct pmukit_error *merge_add(struct merge *merge, struct named_stacks *named,
                               struct row_table *table, const struct row_table *part)
{
	AUTO_VECTOR struct turn_vector turns = { 0 };

	table->named = named;
	table->has_only_contexts = true;
	table->order = part->order;
	table->has_children = part->has_children;
	vector_for_each(event, &part->named->events) {
		uint32_t index;
		struct row_span rows = row_table_span(part, event - part->named->events.items);

		TRY(find_event(merge, &turns, event->name, &index));
		TRY(add_event(merge, named, event, index));
		for (const struct row *row = rows.first; row < rows.end; row++)
			TRY(add_row(merge, &named->places, table, part, row, index));
	}
	merge->recordings++;
	return NULL;
}

struct row_balance merge_balance(const struct merge *merge, const struct row *row)
{
	const struct spread *spread = &merge->spreads.items[row->context];
	double mean = (double)row->children_period / merge->recordings;
	uint64_t least = spread->recordings < merge->recordings ? 0 : spread->least;

	return (struct row_balance){
		.least = least,
		.most = spread->most,
		.mean = mean,
		.imbalance = imbalance_of((double)least, mean, (double)spread->most),
		.most_recording = spread->most_recording,
	};
}
