/* Saved output of stat as one side. Each run in the file gives one value. */
#include "compare/store.h"

#include "metrics/evaluator.h"
#include <math.h>
#include <string.h>

/* Spreads are printed to a hundredth of a per cent, so 0.00% does not mean none. */
#define SPREAD_ROUNDING 0.00005
/* The metrics are evaluated once for each count. */
#define MAX_COUNTS_WITH_ERRORS 1024

/* A lone run of -r is a mean, with a spread that stands for the runs behind it. */
static bool has_spreads(const struct saved_file *file)
{
	return file->runs.count == 1 && file->runs.items[0].repeats > 1;
}

static struct observations summary_of(const struct saved_file *file, double mean, double spread)
{
	if (!has_spreads(file) || isnan(spread))
		return (struct observations){ 0 };
	return (struct observations){ .count = file->runs.items[0].repeats,
		                      .mean = mean,
		                      .standard_error = fabs(mean) * (spread + SPREAD_ROUNDING) };
}

static struct pmukit_error *record_count(const struct saved_file *file,
                                         const struct saved_count *count, struct compare_side *side,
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
                                       struct compare_side *side, struct arena *arena)
{
	struct measure time = { .name = WALL_TIME,
		                .unit = "s",
		                .coverage = 1,
		                .summary = summary_of(file, run->elapsed, run->elapsed_spread) };
	struct measure memory = { .name = PEAK_MEMORY, .unit = "bytes", .coverage = 1 };
	AUTO_VECTOR struct saved_count_vector counts = { 0 };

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
	TRY(saved_best_counts(run->totals.items, &counts));
	vector_for_each(count, &counts)
		TRY(record_count(file, *count, side, arena));
	return NULL;
}

/* Adds how far each metric moves when `*value`, a member of the part, is a standard error off. */
static struct pmukit_error *add_errors(struct evaluator *evaluator, const struct saved_part *part,
                                       double *value, double spread,
                                       const struct evaluator_lines *lines, double *errors)
{
	AUTO_VECTOR struct evaluator_lines moved = { 0 };
	double mean = *value;

	/* perf leaves out a spread of 0. */
	*value *= 1 + SPREAD_ROUNDING + (isnan(spread) ? 0 : spread);
	TRY(evaluator_evaluate(evaluator, part, SAVED_WHOLE, &moved));
	*value = mean;
	for (size_t i = 0; i < lines->count && i < moved.count; i++)
		errors[i] +=
			fabs(moved.items[i].line.result.value - lines->items[i].line.result.value);
	return NULL;
}

/* The file does not say how its counts vary together, so their errors add up as at worst. */
static struct pmukit_error *find_errors(struct evaluator *evaluator, const struct saved_run *run,
                                        const struct evaluator_lines *lines, double *errors)
{
	struct saved_part *part = run->totals.items;

	vector_for_each(count, &part->counts)
		TRY(add_errors(evaluator, part, &count->value, count->spread, lines, errors));
	return add_errors(evaluator, part, &part->duration, run->elapsed_spread, lines, errors);
}

static struct pmukit_error *record_metric(const struct evaluator_line *metric,
                                          struct observations summary, struct compare_side *side,
                                          struct arena *arena)
{
	const struct metric_result *result = &metric->line.result;
	const struct measure model = { .name = metric->source->name,
		                       .unit = metric->line.metric->unit,
		                       .coverage = metric->line.coverage,
		                       .reason = result->status ? result->reason : NULL,
		                       .modifiers = metric->source->modifiers,
		                       .is_named = true,
		                       .summary = summary };

	return side_record(side, arena, &model, result->value);
}

static struct pmukit_error *record_metrics(const struct saved_file *file,
                                           const struct saved_run *run, struct evaluator *evaluator,
                                           struct compare_side *side, struct arena *arena)
{
	AUTO_VECTOR struct evaluator_lines lines = { 0 };
	bool has_errors =
		has_spreads(file) && run->totals.items->counts.count <= MAX_COUNTS_WITH_ERRORS;

	TRY(evaluator_evaluate(evaluator, run->totals.items, SAVED_WHOLE, &lines));

	AUTO_FREE double *errors = calloc(lines.count + 1, sizeof(*errors));

	TRY_ALLOC(errors);
	if (has_errors)
		TRY(find_errors(evaluator, run, &lines, errors));
	for (size_t i = 0; i < lines.count; i++) {
		struct observations summary = { .count = has_errors && isfinite(errors[i])
			                                         ? run->repeats
			                                         : 0,
			                        .mean = lines.items[i].line.result.value,
			                        .standard_error = errors[i] };

		TRY(record_metric(&lines.items[i], summary, side, arena));
	}
	return NULL;
}

static struct pmukit_error *start_evaluator(const struct saved_file *file,
                                            const struct compare_settings *settings,
                                            struct platform **platform, struct evaluator *evaluator)
{
	struct metric_options usual;

	TRY(platform_open(&settings->machine, platform));
	TRY(metric_options_of(*platform, &usual));
	return evaluator_prepare(evaluator,
	                         &(struct evaluator_plan){ .platform = *platform,
	                                                   .wanted = &settings->metrics,
	                                                   .smt = usual.smt,
	                                                   .duration = NAN },
	                         file);
}

struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes, const char *path,
                                     const struct compare_settings *settings)
{
	AUTO(saved_file_free) struct saved_file file = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(evaluator_free) struct evaluator evaluator = { 0 };

	TRY(saved_parse(bytes, path, settings->decimal, &file));
	if (settings->metrics.count)
		TRY(start_evaluator(&file, settings, &platform, &evaluator));
	TRY(sides_add(sides, (struct compare_side){ .label = path,
	                                            .path = path,
	                                            .unread_line = file.unread_line,
	                                            .resolves_metrics = platform }));

	struct compare_side *side = vector_last(&sides->list);

	vector_for_each(run, &file.runs) {
		TRY(record_run(&file, run, side, &sides->arena));
		if (platform)
			TRY(record_metrics(&file, run, &evaluator, side, &sides->arena));
		side->runs++;
	}
	if (file.runs.count == 1)
		side->runs = MAX(file.runs.items[0].repeats, 1);
	return NULL;
}
