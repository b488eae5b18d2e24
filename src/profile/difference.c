#include "profile/difference.h"

#include "base/scan.h"
#include <math.h>

#define Z_FOR_95_PERCENT 1.96

void difference_free(struct difference *difference)
{
	vector_for_each(event, &difference->events)
		vector_free(&event->symbols);
	vector_free(&difference->events);
	vector_free(&difference->unpaired);
}

double sampling_error(const struct weight weights[2], const struct weight totals[2])
{
	double variance = 0;

	for (int side = BEFORE; side <= AFTER; side++) {
		/* No sample at all still leaves room for about one. */
		const struct weight *seen = weights[side].samples ? &weights[side] : &totals[side];
		double period = (double)seen->period / (double)MAX(seen->samples, 1);

		variance += period * period * (double)MAX(weights[side].samples, 1);
	}
	return Z_FOR_95_PERCENT * sqrt(variance);
}

static const struct place *place_at(const struct named_stacks *named, uint32_t site)
{
	return &named->places.places.items[named->places.sites.items[site].place];
}

static bool waits_for_others(const struct place *place)
{
	static const char *const libraries[] = { "libc.so",  "libc-2.",    "libpthread",
		                                 "ld-musl-", "libstdc++.", "[vdso]" };

	array_for_each(library, libraries)
		if (skip_prefix(place->dso, *library))
			return true;
	return place->mode == 'k';
}

uint32_t charged_site(const struct named_stacks *named, const struct named_stack *stack)
{
	for (uint32_t i = 0; off_cpu_state(named, stack) && i < stack->depth; i++) {
		uint32_t site = named->sites.items[stack->first + i];
		const struct place *caller = place_at(named, site);

		if (!waits_for_others(caller) && !caller->is_inlined)
			return site;
	}
	return stack->own_site;
}

static const char *name_if_key(const struct named_stacks *named, const struct sort_order *order,
                               enum sort_key key, uint32_t name)
{
	return sort_order_has(order, key) ? name_of_id(&named->places, name) : NULL;
}

/* With no weights. As in perf, a symbol is of its binary, whether or not that is a key. */
static struct symbol_change change_for(const struct named_stacks *named,
                                       const struct sort_order *order,
                                       const struct named_stack *stack)
{
	const struct site *site = &named->places.sites.items[charged_site(named, stack)];
	const struct place *place = &named->places.places.items[site->place];
	bool by_symbol = sort_order_has(order, KEY_SYMBOL);

	return (struct symbol_change){
		/* Not the raw name: Rust's holds a hash that changes with every build. */
		.symbol = by_symbol ? place_name(place) : NULL,
		.dso = by_symbol || sort_order_has(order, KEY_DSO) ? place->dso : "",
		.state = off_cpu_state(named, stack),
		.comm = name_if_key(named, order, KEY_COMM, stack->comm),
		.source_line = name_if_key(named, order, KEY_SRCLINE, site->source_line),
		.source_file = name_if_key(named, order, KEY_SRCFILE, site->source_file),
		.mode = (char)(by_symbol ? place->mode : 0),
	};
}

struct pmukit_error *symbol_change_key(const struct symbol_change *change, const char *dso,
                                       struct text *key)
{
	const char *parts[] = { dso,          change->symbol,      change->state,
		                change->comm, change->source_line, change->source_file };

	text_truncate(key, 0);
	text_add_bytes(key, &change->mode, 1);
	array_for_each(part, parts)
		text_add_bytes(key, *part ?: "", strlen(*part ?: "") + 1);
	return text_check(key);
}

/* What one side has, for the other to look up. */
struct side_index {
	struct intern_table binaries, event_keys;
	VECTOR(const struct event_total *) events; /* By key: the first that has samples. */
};

static void side_index_free(struct side_index *index)
{
	intern_table_free(&index->binaries);
	intern_table_free(&index->event_keys);
	vector_free(&index->events);
}

static struct pmukit_error *index_side(const struct named_stacks *named, struct side_index *index)
{
	uint32_t id;

	vector_for_each(place, &named->places.places)
		TRY(intern_add(&index->binaries, place->dso, strlen(place->dso), &id));
	vector_for_each(event, &named->events) {
		if (!event->whole.samples)
			continue;
		TRY(event_name_intern(&index->event_keys, event->name, &id));
		if (id == index->events.count)
			TRY(vector_push(&index->events, event));
	}
	return NULL;
}

static struct pmukit_error *add_side(struct event_change *change, struct intern_table *keys,
                                     const struct sort_order *order,
                                     const struct named_stacks *named,
                                     const struct event_total *event, enum side side,
                                     const struct intern_table *other_binaries)
{
	struct stack_span stacks = stacks_of_event(named, event);
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	change->sides[side] = event;
	change->is_wall_time |= named->waits.count != 0;
	change->totals[side] = event->kept;
	vector_for_each(stack, &stacks) {
		struct symbol_change fresh = change_for(named, order, stack);
		bool in_both = intern_find(other_binaries, fresh.dso, strlen(fresh.dso), &id);

		TRY(symbol_change_key(&fresh, in_both || !fresh.symbol ? fresh.dso : "", &key));
		TRY(intern_add(keys, key.data, key.length, &id));
		while (id >= change->symbols.count)
			TRY(vector_push(&change->symbols, fresh));

		struct symbol_change *changed = &change->symbols.items[id];

		/* Of several binaries, the first by name: the order of stacks varies. */
		if (!changed->weights[side].samples || strcmp(fresh.dso, changed->dso) < 0)
			changed->dso = fresh.dso;
		if (side == BEFORE)
			changed->dso_before = changed->dso;
		weight_add(&changed->weights[side], stack->samples, stack->period);
	}
	return NULL;
}

static int largest_first(const void *a, const void *b)
{
	const struct symbol_change *left = a, *right = b;

	return COMPARE(fabs(change_of(right->weights)), fabs(change_of(left->weights)))
	               ?: strcmp(left->symbol ?: "", right->symbol ?: "")
	               ?: strcmp(left->dso, right->dso)
	               ?: strcmp(left->state ?: "", right->state ?: "")
	               ?: COMPARE(left->mode, right->mode);
}

/* The other side's event of that name, if both have samples. Notes one that is left alone. */
static struct pmukit_error *find_partner(struct difference *difference, struct side_index *other,
                                         const struct event_total *event,
                                         const struct event_total **partner)
{
	uint32_t id;

	*partner = NULL;
	if (!event->whole.samples)
		return NULL;
	TRY(event_name_intern(&other->event_keys, event->name, &id));
	if (id >= other->events.count)
		return vector_push(&difference->unpaired, event->name);
	*partner = other->events.items[id];
	return NULL;
}

struct pmukit_error *difference_find(const struct named_stacks sides[2],
                                     const struct sort_order *order, struct difference *difference)
{
	AUTO(side_index_free) struct side_index before = { 0 };
	AUTO(side_index_free) struct side_index after = { 0 };
	const struct event_total *partner;

	TRY(index_side(&sides[BEFORE], &before));
	TRY(index_side(&sides[AFTER], &after));
	vector_for_each(event, &sides[BEFORE].events) {
		AUTO(intern_table_free) struct intern_table keys = { 0 };

		TRY(find_partner(difference, &after, event, &partner));
		if (!partner)
			continue;
		TRY(vector_push(&difference->events, (struct event_change){ .name = event->name }));

		struct event_change *change = vector_last(&difference->events);

		TRY(add_side(change, &keys, order, &sides[BEFORE], event, BEFORE, &after.binaries));
		TRY(add_side(change, &keys, order, &sides[AFTER], partner, AFTER,
		             &before.binaries));
		vector_sort(&change->symbols, largest_first);
	}
	vector_for_each(event, &sides[AFTER].events)
		TRY(find_partner(difference, &before, event, &partner));
	return NULL;
}
