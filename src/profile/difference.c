#include "profile/difference.h"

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

static const struct place *place_of(const struct named_stacks *named,
                                    const struct named_stack *stack)
{
	return &named->places.places.items[named->places.sites.items[stack->own_site].place];
}

static struct pmukit_error *list_binaries(const struct named_stacks *named,
                                          struct intern_table *binaries)
{
	uint32_t id;

	vector_for_each(place, &named->places.places)
		TRY(intern_add(binaries, place->dso, strlen(place->dso), &id));
	return NULL;
}

static struct pmukit_error *add_side(struct event_change *change, struct intern_table *keys,
                                     const struct named_stacks *named, size_t event, enum side side,
                                     const struct named_stacks *other)
{
	AUTO(intern_table_free) struct intern_table other_binaries = { 0 };
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	TRY(list_binaries(other, &other_binaries));
	change->totals[side] = named->events.items[event].kept;
	vector_for_each(stack, &named->stacks) {
		if (stack->event != event)
			continue;

		const struct place *place = place_of(named, stack);
		bool in_both = intern_find(&other_binaries, place->dso, strlen(place->dso), &id);
		/* Not the raw name: Rust's holds a hash that changes with every build. */
		const char *symbol = place_name(place);

		text_truncate(&key, 0);
		text_printf(&key, "%c%s%c%s", place->mode, in_both || !symbol ? place->dso : "", 0,
		            symbol ?: "");
		TRY(text_check(&key));
		TRY(intern_add(keys, key.data, key.length, &id));
		while (id >= change->symbols.count)
			TRY(vector_push(
				&change->symbols,
				(struct symbol_change){ .symbol = symbol, .mode = place->mode }));

		struct symbol_change *changed = &change->symbols.items[id];

		/* Of several binaries, the first by name: the order of stacks varies. */
		if (!changed->weights[side].samples || strcmp(place->dso, changed->dso) < 0)
			changed->dso = place->dso;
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
	               ?: COMPARE(left->mode, right->mode);
}

/* The index of the other side's event of that name with samples, or SIZE_MAX. */
static size_t find_partner(const struct named_stacks *other, const char *name)
{
	vector_for_each(event, &other->events)
		if (event->whole.samples && event_names_match(event->name, name))
			return event - other->events.items;
	return SIZE_MAX;
}

struct pmukit_error *difference_find(const struct named_stacks sides[2],
                                     struct difference *difference)
{
	for (int side = BEFORE; side <= AFTER; side++)
		vector_for_each(event, &sides[side].events)
			if (event->whole.samples &&
			    find_partner(&sides[!side], event->name) == SIZE_MAX)
				TRY(vector_push(&difference->unpaired, event->name));
	vector_for_each(event, &sides[BEFORE].events) {
		AUTO(intern_table_free) struct intern_table keys = { 0 };
		size_t partner = find_partner(&sides[AFTER], event->name);

		if (!event->whole.samples || partner == SIZE_MAX)
			continue;
		TRY(vector_push(&difference->events, (struct event_change){ .name = event->name }));

		struct event_change *change = vector_last(&difference->events);

		TRY(add_side(change, &keys, &sides[BEFORE], event - sides[BEFORE].events.items,
		             BEFORE, &sides[AFTER]));
		TRY(add_side(change, &keys, &sides[AFTER], partner, AFTER, &sides[BEFORE]));
		vector_sort(&change->symbols, largest_first);
	}
	return NULL;
}
