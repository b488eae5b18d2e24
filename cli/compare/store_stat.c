/* Saved output of stat as one side. Each run in the file gives one value. */
#include "compare/store.h"

#include <math.h>
#include <string.h>

/* Spreads are printed to a hundredth of a per cent, so 0.00% does not mean none. */
#define SPREAD_ROUNDING 0.00005

/* A lone run of -r is a mean, with a spread that stands for the runs behind it. */
static struct sample summary_of(const struct saved_file *file, double mean, double spread)
{
	unsigned repeats = file->runs.items[0].repeats;

	if (file->runs.count > 1 || repeats < 2 || isnan(spread))
		return (struct sample){ 0 };
	return (struct sample){ .count = repeats,
		                .mean = mean,
		                .standard_error = fabs(mean) * (spread + SPREAD_ROUNDING) };
}

static struct pmukit_error *record_count(const struct saved_file *file,
                                         const struct saved_count *count, struct side *side,
                                         struct arena *arena)
{
	/* perf leaves out a spread of 0. */
	double spread = isnan(count->spread) ? 0 : count->spread;
	struct measure model = { .name = count->event,
		                 .unit = count->unit,
		                 .step = *count->unit ? 0.01 : 1,
		                 .coverage = count->coverage,
		                 .summary = summary_of(file, count->value, spread) };

	if (count->status != SAVED_COUNTED)
		TRY_ALLOC(model.reason = arena_printf(
				  arena, "%s has it as not %s", side->path,
				  count->status == SAVED_NOT_COUNTED ? "counted" : "supported"));
	return side_record(side, arena, &model, count->value);
}

static struct pmukit_error *record_run(const struct saved_file *file, const struct saved_run *run,
                                       struct side *side, struct arena *arena)
{
	struct measure time = { .name = WALL_TIME,
		                .unit = "s",
		                .coverage = 1,
		                .summary = summary_of(file, run->elapsed, run->elapsed_spread) };
	struct measure memory = { .name = PEAK_MEMORY, .unit = "bytes", .coverage = 1 };

	if (run->totals.count > 1)
		return error_new(PMUKIT_INVALID, "%s counts several cgroups; save one in each file",
		                 side->path);
	if (strcmp(run->title, file->runs.items[0].title) != 0)
		return error_new(
			PMUKIT_INVALID,
			"%s holds runs of both '%s' and '%s'; save one command in each file",
			side->path, file->runs.items[0].title, run->title);
	if (!isnan(run->elapsed))
		TRY(side_record(side, arena, &time, run->elapsed));
	if (!isnan(run->peak_memory))
		TRY(side_record(side, arena, &memory, run->peak_memory));
	vector_for_each(count, &run->totals.items[0].counts)
		TRY(record_count(file, saved_find(run->totals.items, count->event), side, arena));
	side->runs++;
	return NULL;
}

struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes, const char *path,
                                     enum saved_decimal decimal)
{
	AUTO(saved_file_free) struct saved_file file = { 0 };

	TRY(saved_parse(bytes, path, decimal, &file));
	TRY(vector_push(
		&sides->list,
		(struct side){ .label = path, .path = path, .unread_line = file.unread_line }));

	struct side *side = vector_last(&sides->list);

	vector_for_each(run, &file.runs)
		TRY(record_run(&file, run, side, &sides->arena));
	if (file.runs.count == 1)
		side->runs = MAX(file.runs.items[0].repeats, 1);
	return NULL;
}
