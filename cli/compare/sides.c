#include "compare/sides.h"

#include "base/scan.h"

#define MAX_MEASURES 4096

void sides_free(struct sides *sides)
{
	vector_for_each(side, &sides->list) {
		vector_for_each(measure, &side->measures)
			vector_free(&measure->values);
		vector_free(&side->measures);
	}
	vector_free(&sides->list);
	arena_free(&sides->arena);
}

struct measure *side_find(const struct side *side, const char *name)
{
	vector_for_each(measure, &side->measures)
		if (name_equal(measure->name, name))
			return measure;
	return NULL;
}

static struct pmukit_error *keep_first(struct arena *arena, const char **kept, const char *string)
{
	if (string && !*kept)
		TRY_ALLOC(*kept = arena_string(arena, string));
	return NULL;
}

struct pmukit_error *side_record(struct side *side, struct arena *arena,
                                 const struct measure *model, double value)
{
	struct measure *measure = side_find(side, model->name);

	if (!measure) {
		if (side->measures.count == MAX_MEASURES)
			return error_new(PMUKIT_LIMIT,
			                 "more than the limit of %d events and metrics",
			                 MAX_MEASURES);
		TRY(vector_push(&side->measures, (struct measure){ .step = model->step,
		                                                   .coverage = 1,
		                                                   .summary = model->summary }));
		measure = vector_last(&side->measures);
	}
	TRY(keep_first(arena, &measure->name, model->name));
	TRY(keep_first(arena, &measure->unit, model->unit ?: ""));
	TRY(keep_first(arena, &measure->reason, model->reason));
	TRY(keep_first(arena, &measure->note, model->note));
	measure->is_named |= model->is_named;
	/* An event that is named twice still has one value a run. */
	if (model->reason || measure->values.count > side->runs)
		return NULL;
	measure->coverage = MIN(measure->coverage, model->coverage);
	return vector_push(&measure->values, value);
}

struct sample measure_sample(const struct measure *measure)
{
	if (measure->summary.count && measure->values.count == 1)
		return measure->summary;
	return (struct sample){ .count = measure->values.count, .values = measure->values.items };
}
