#include "compare/sides.h"

#include "base/scan.h"
#include <math.h>

#define MAX_SIDES 100
#define MAX_MEASURES 4096
#define MAX_NAME_LENGTH 4096
/*
 * The host still decides the order of threads, which often leaves a few likely counts. Two runs
 * may well agree by chance; five on each side do, at different counts, at most once in 500.
 */
#define RUNS_TO_REPEAT_WITH_THREADS 5

void sides_free(struct sides *sides)
{
	vector_for_each(side, &sides->list) {
		vector_for_each(measure, &side->measures)
			vector_free(&measure->values);
		vector_free(&side->measures);
		intern_table_free(&side->names);
		costs_vector_free(&side->costs);
	}
	vector_free(&sides->list);
	arena_free(&sides->arena);
}

struct pmukit_error *sides_add(struct sides *sides, struct compare_side side)
{
	if (sides->list.count == MAX_SIDES)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d commands", MAX_SIDES);
	return vector_push(&sides->list, side);
}

/* Returns its length, which is past the limit if the name does not fit. */
static size_t make_key(const char *name, char key[static MAX_NAME_LENGTH + 1])
{
	size_t length = 0;

	for (; name[length] && length <= MAX_NAME_LENGTH; length++)
		key[length] = ascii_lower(name[length]);
	return length;
}

struct measure *side_find(const struct compare_side *side, const char *name)
{
	char key[MAX_NAME_LENGTH + 1];
	uint32_t id;

	return intern_find(&side->names, key, make_key(name, key), &id) ? &side->measures.items[id]
	                                                                : NULL;
}

static struct pmukit_error *add_measure(struct compare_side *side, const struct measure *model)
{
	char key[MAX_NAME_LENGTH + 1];
	size_t length = make_key(model->name, key);
	uint32_t id;

	if (length > MAX_NAME_LENGTH)
		return error_new(PMUKIT_LIMIT, "a name is longer than the limit of %d bytes",
		                 MAX_NAME_LENGTH);
	if (side->measures.count == MAX_MEASURES)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d events and metrics",
		                 MAX_MEASURES);
	TRY(vector_push(&side->measures, (struct measure){ .step = model->step,
	                                                   .is_metric = model->is_metric,
	                                                   .better = model->better,
	                                                   .coverage = 1,
	                                                   .summary = model->summary }));
	return intern_add(&side->names, key, length, &id);
}

static struct pmukit_error *keep_first(struct arena *arena, const char **kept, const char *string)
{
	if (string && !*kept)
		TRY_ALLOC(*kept = arena_string(arena, string));
	return NULL;
}

struct pmukit_error *side_record(struct compare_side *side, struct arena *arena,
                                 const struct measure *model, double value)
{
	struct measure *measure = side_find(side, model->name);

	if (!measure) {
		TRY(add_measure(side, model));
		measure = vector_last(&side->measures);
	}
	TRY(keep_first(arena, &measure->name, model->name));
	TRY(keep_first(arena, &measure->unit, model->unit ?: ""));
	TRY(keep_first(arena, &measure->reason, model->reason));
	TRY(keep_first(arena, &measure->note, model->note));
	TRY(keep_first(arena, &measure->modifiers, model->modifiers));
	if (!measure->reason && !name_equal(measure->unit, model->unit ?: ""))
		measure->reason = "its runs have it in different units";
	measure->is_named |= model->is_named;
	/* An event that is named twice still has one value a run. */
	if (model->reason || measure->values.count > side->runs)
		return NULL;
	measure->coverage = MIN(measure->coverage, model->coverage);
	return vector_push(&measure->values, value);
}

struct measure measure_of(const struct pmukit_value *value, const struct metric *metric)
{
	return (struct measure){ .name = value->name,
		                 .unit = value->unit,
		                 .step = metric ? 0 : value->scale,
		                 .coverage = value->status == PMUKIT_SCALED ? value->coverage : 1,
		                 .reason = value->reason,
		                 .note = value->note,
		                 .is_named = metric,
		                 .is_metric = metric,
		                 .better = metric ? metric->better : BETTER_LOWER };
}

bool measure_repeats(const struct measure *measure, double *spread)
{
	double lowest = INFINITY, highest = 0;

	vector_for_each(value, &measure->values) {
		lowest = MIN(lowest, *value);
		highest = MAX(highest, *value);
	}
	*spread = highest > lowest ? (highest - lowest) / highest : 0;
	/* Of stat -r, only a spread that was printed as 0.00% passes. */
	if (measure->summary.count && highest > 0)
		*spread = MAX(*spread, measure->summary.standard_error / highest);
	return lowest >= 0 && *spread <= SAME_COUNT;
}

bool side_has_threads(const struct compare_side *side)
{
	vector_for_each(costs, &side->costs)
		vector_for_each(function, &costs->functions)
			if (skip_prefix(function->name, "pthread_create"))
				return true;
	return false;
}

size_t side_runs_to_repeat(const struct compare_side *side)
{
	return side_has_threads(side) ? RUNS_TO_REPEAT_WITH_THREADS : 2;
}

struct observations measure_observations(const struct measure *measure)
{
	if (measure->summary.count && measure->values.count == 1)
		return measure->summary;
	return (struct observations){ .count = measure->values.count,
		                      .values = measure->values.items };
}
