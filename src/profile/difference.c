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

static const struct place *place_of(const struct named_stacks *named,
                                    const struct named_stack *stack)
{
	return place_at(named, charged_site(named, stack));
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
		const struct place *place = place_of(named, stack);
		bool in_both = intern_find(other_binaries, place->dso, strlen(place->dso), &id);
		/* Not the raw name: Rust's holds a hash that changes with every build. */
		const char *symbol = place_name(place), *state = off_cpu_state(named, stack);

		text_truncate(&key, 0);
		text_printf(&key, "%c%s%c%s%c%s", place->mode, in_both || !symbol ? place->dso : "",
		            0, symbol ?: "", 0, state ?: "");
		TRY(text_check(&key));
		TRY(intern_add(keys, key.data, key.length, &id));
		while (id >= change->symbols.count)
			TRY(vector_push(&change->symbols,
			                (struct symbol_change){ .symbol = symbol,
			                                        .state = state,
			                                        .mode = place->mode }));

		struct symbol_change *changed = &change->symbols.items[id];

		/* Of several binaries, the first by name: the order of stacks varies. */
		if (!changed->weights[side].samples || strcmp(place->dso, changed->dso) < 0)
			changed->dso = place->dso;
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
                                     struct difference *difference)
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

		TRY(add_side(change, &keys, &sides[BEFORE], event, BEFORE, &after.binaries));
		TRY(add_side(change, &keys, &sides[AFTER], partner, AFTER, &before.binaries));
		vector_sort(&change->symbols, largest_first);
	}
	vector_for_each(event, &sides[AFTER].events)
		TRY(find_partner(difference, &before, event, &partner));
	return NULL;
}
