#include "run/costs.h"

#include "base/scan.h"
#include "base/text.h"

void costs_free(struct costs *costs)
{
	vector_free(&costs->functions);
	vector_free(&costs->lines);
	vector_free(&costs->stacks);
	intern_table_free(&costs->function_keys);
	intern_table_free(&costs->line_keys);
	intern_table_free(&costs->stack_keys);
	intern_table_free(&costs->strings);
	*costs = (struct costs){ 0 };
}

void costs_vector_free(struct costs_vector *all)
{
	vector_for_each(costs, all)
		costs_free(costs);
	vector_free(all);
}

/* Equal strings get the same pointer. */
static struct pmukit_error *keep_string(struct costs *costs, const char **string)
{
	uint32_t id;

	TRY(intern_add(&costs->strings, *string, strlen(*string), &id));
	*string = costs->strings.keys.items[id].bytes;
	return NULL;
}

struct costs *costs_of_event(const struct costs_vector *all, const char *event)
{
	vector_for_each(costs, all)
		if (name_equal(costs->event, event))
			return costs;
	return NULL;
}

struct pmukit_error *costs_obtain(struct costs_vector *all, const char *event, struct costs **costs)
{
	AUTO(costs_free) struct costs added = { .event = event };

	*costs = costs_of_event(all, event);
	if (*costs)
		return NULL;
	TRY(keep_string(&added, &added.event));
	TRY(vector_push(all, added));
	added = (struct costs){ 0 };
	*costs = vector_last(all);
	return NULL;
}

struct pmukit_error *costs_find_function(struct costs *costs, struct function_cost model,
                                         uint32_t *id)
{
	TRY(keep_string(costs, &model.name));
	TRY(keep_string(costs, &model.binary));

	const char *key[] = { model.name, model.is_named ? NULL : model.binary };

	TRY(intern_add(&costs->function_keys, key, sizeof(key), id));
	return *id < costs->functions.count ? NULL : vector_push(&costs->functions, model);
}

struct pmukit_error *costs_find_line(struct costs *costs, struct line_cost model,
                                     struct cost **cost)
{
	uint32_t id;

	TRY(keep_string(costs, &model.file));

	uint64_t key[] = { (uintptr_t)model.file, (uint64_t)model.function << 32 | model.line };

	TRY(intern_add(&costs->line_keys, key, sizeof(key), &id));
	if (id == costs->lines.count)
		TRY(vector_push(&costs->lines, model));
	*cost = &costs->lines.items[id].cost;
	return NULL;
}

struct pmukit_error *costs_find_stack(struct costs *costs, const char *names, size_t length,
                                      struct cost **cost)
{
	uint32_t id;

	TRY(intern_add(&costs->stack_keys, names, length, &id));
	if (id == costs->stacks.count)
		TRY(vector_push(&costs->stacks, (struct cost){ 0 }));
	*cost = &costs->stacks.items[id];
	return NULL;
}

/* Welford's method. What is new in this run was 0 in the others, as its zeroes say. */
static void take_pending(struct cost *cost, size_t runs)
{
	double distance = cost->pending - cost->mean;

	cost->mean += distance / (double)runs;
	cost->squares += distance * (cost->pending - cost->mean);
	cost->pending = 0;
}

void costs_end_run(struct costs *costs)
{
	costs->runs++;
	vector_for_each(function, &costs->functions)
		take_pending(&function->cost, costs->runs);
	vector_for_each(line, &costs->lines)
		take_pending(&line->cost, costs->runs);
	vector_for_each(stack, &costs->stacks)
		take_pending(stack, costs->runs);
}

double costs_total(const struct costs *costs)
{
	double total = 0;

	vector_for_each(function, &costs->functions)
		total += function->cost.mean;
	return total;
}
