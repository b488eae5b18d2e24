#include "compare/cause_stacks.h"

#include <math.h>

/* The root of every stack: the sides' commands have different names, and are to be one. */
#define COMMAND_NAME "command"

struct stack_builder {
	const struct function_pairing *pairing;
	struct named_stacks *named;
	enum side side;
	double sample; /* What one stands for. */
	struct intern_table names;
	VECTOR(uint32_t) pair_of_name;
};

static void builder_free(struct stack_builder *builder)
{
	intern_table_free(&builder->names);
	vector_free(&builder->pair_of_name);
}

void cause_stacks_free(struct cause_stacks *stacks)
{
	difference_free(&stacks->difference);
	named_stacks_free(&stacks->sides[BEFORE]);
	named_stacks_free(&stacks->sides[AFTER]);
}

/* A function has one site, and one place of the same number. */
static struct pmukit_error *add_site(struct place_table *table, const char *name,
                                     const char *binary)
{
	struct site site = { .place = (uint32_t)table->places.count };

	TRY(place_table_add_name(table, binary, &site.dso));
	TRY(vector_push(&table->sites, site));
	return vector_push(&table->places, (struct place){ .dso = name_of_id(table, site.dso),
	                                                   .raw_name = name,
	                                                   .mode = *binary == '[' ? 'k' : '.' });
}

/* A caller that was never counted itself is in no pair. */
static struct pmukit_error *find_site(struct stack_builder *builder, const char *name,
                                      uint32_t *site)
{
	struct place_table *table = &builder->named->places;
	uint32_t id;

	TRY(intern_add(&builder->names, name, strlen(name), &id));
	if (id == builder->pair_of_name.count) {
		TRY(vector_push(&builder->pair_of_name, (uint32_t)table->sites.count));
		TRY(add_site(table, name, ""));
	}
	*site = builder->pair_of_name.items[id];
	return NULL;
}

static struct pmukit_error *add_sites(struct stack_builder *builder)
{
	const struct costs *costs = builder->pairing->sides[builder->side];
	uint32_t id;

	vector_for_each(pair, &builder->pairing->pairs)
		TRY(add_site(&builder->named->places, pair->name, pair->binary));
	for (size_t i = 0; i < costs->functions.count; i++) {
		const char *name = costs->functions.items[i].name;

		TRY(intern_add(&builder->names, name, strlen(name), &id));
		if (id == builder->pair_of_name.count)
			TRY(vector_push(&builder->pair_of_name,
			                builder->pairing->pair_of[builder->side].items[i]));
	}
	return NULL;
}

/* Of the sites from `first` on. */
static struct pmukit_error *add_stack(struct stack_builder *builder, size_t first, double count)
{
	struct named_stacks *named = builder->named;
	struct event_total *event = named->events.items;
	struct named_stack stack = { .samples = (uint64_t)fmax(round(count / builder->sample), 1),
		                     .period = (uint64_t)round(fmin(count, 0x1p52)),
		                     .own_site = named->sites.items[first],
		                     .first = (uint32_t)first,
		                     .depth = (uint32_t)(named->sites.count - first) };

	if (!stack.period)
		return NULL;
	TRY(place_table_add_name(&named->places, COMMAND_NAME, &stack.comm));
	weight_add(&event->kept, stack.samples, stack.period);
	event->whole = event->kept;
	event->stack_count++;
	return vector_push(&named->stacks, stack);
}

static struct pmukit_error *add_stacks(struct stack_builder *builder)
{
	const struct costs *costs = builder->pairing->sides[builder->side];
	struct named_stacks *named = builder->named;
	uint32_t site;

	for (size_t i = 0; i < costs->stacks.count; i++) {
		struct interned key = costs->stack_keys.keys.items[i];
		size_t first = named->sites.count;

		for (const char *name = key.bytes; name < key.bytes + key.length;
		     name += strlen(name) + 1)
			TRY(find_site(builder, name, &site) ?: vector_push(&named->sites, site));
		TRY(add_stack(builder, first, costs->stacks.items[i].mean));
	}
	return NULL;
}

static struct pmukit_error *make_side(const struct causes *causes, enum side side,
                                      struct named_stacks *named)
{
	const struct function_pairing *pairing = &causes->pairing;
	const struct costs *costs = pairing->sides[side];
	AUTO(builder_free)
	struct stack_builder builder = {
		pairing, named, side,
		.sample = costs->samples ? costs_total(costs) / (double)costs->samples : 1
	};

	TRY(vector_push(&named->events, (struct event_total){ .name = causes->event }));
	TRY(add_sites(&builder));
	if (pairing->sides[BEFORE]->stacks.count && pairing->sides[AFTER]->stacks.count)
		return add_stacks(&builder);
	for (uint32_t i = 0; i < pairing->pairs.count; i++) {
		TRY(vector_push(&named->sites, i));
		TRY(add_stack(&builder, i, pairing->pairs.items[i].costs[side].mean));
	}
	return NULL;
}

struct pmukit_error *cause_stacks_make(struct cause_stacks *stacks, const struct causes *causes)
{
	struct event_change event = { .name = causes->event };

	if (!causes->event)
		return NULL;
	for (int side = BEFORE; side <= AFTER; side++) {
		TRY(make_side(causes, side, &stacks->sides[side]));
		event.sides[side] = stacks->sides[side].events.items;
		event.totals[side] = event.sides[side]->kept;
	}
	return vector_push(&stacks->difference.events, event);
}
