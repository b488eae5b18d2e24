#include "compare/causes.h"

#include <math.h>
#include <string.h>

#define MOST_CAUSES ((size_t)10)
/* What would be shown as 0.00% is left out. */
#define LEAST_SHARE 0.00005

static const struct function_cost *find(const struct function_costs *costs, const char *name)
{
	uint32_t id;

	return intern_find(&costs->names, name, strlen(name), &id) ? &costs->functions.items[id]
	                                                           : NULL;
}

static double total_of(const struct function_costs *costs)
{
	double total = 0;

	vector_for_each(function, &costs->functions)
		total += function->count;
	return total;
}

static int compare_sizes(const void *first, const void *second)
{
	const struct cause *a = first, *b = second;

	return COMPARE(fabs(b->share), fabs(a->share)) ?: strcmp(a->function, b->function);
}

struct pmukit_error *causes_find(const struct compare_side *baseline,
                                 const struct compare_side *side, struct causes *causes)
{
	const struct function_costs *before = &baseline->costs, *after = &side->costs;
	double whole = total_of(before), change = total_of(after) - whole;
	AUTO_VECTOR struct causes all = { 0 };

	if (!whole || !before->event || !after->event || strcmp(before->event, after->event) != 0)
		return NULL;
	vector_for_each(now, &after->functions) {
		const struct function_cost *then = find(before, now->name);
		double count = then ? then->count : 0;

		TRY(vector_push(&all, (struct cause){ side, now->name, now->place, count,
		                                      now->count, (now->count - count) / whole }));
	}
	vector_for_each(then, &before->functions)
		if (!find(after, then->name))
			TRY(vector_push(&all,
			                (struct cause){ side, then->name, then->place, then->count,
			                                0, -then->count / whole }));
	vector_sort(&all, compare_sizes);
	all.count = MIN(all.count, MOST_CAUSES);
	for (int is_against = 0; is_against <= 1; is_against++)
		vector_for_each(cause, &all)
			if (fabs(cause->share) >= LEAST_SHARE &&
			    (cause->share * change < 0) == is_against)
				TRY(vector_push(causes, *cause));
	return NULL;
}
