/* Saved output of stat as one side. Each run in the file gives one value. */
#include "compare/store.h"

#include "base/scan.h"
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

/* perf's releases print times in different units, or in nanoseconds with none. */
static void use_stats_unit(struct pmukit_value *value)
{
	bool is_clock =
		strcasestr(value->name, "task-clock") || strcasestr(value->name, "cpu-clock");
	bool is_tool = skip_prefix(value->name, "duration_time") ||
	               skip_prefix(value->name, "user_time") ||
	               skip_prefix(value->name, "system_time");
	double nanoseconds = *value->unit ? saved_unit_nanoseconds(value->unit) : 1;

	/* The least step that is printed. */
	value->scale = *value->unit && nanoseconds != 1 ? 0.01 : 1;
	if (!nanoseconds || (!is_clock && !is_tool))
		return;
	value->unit = is_clock ? "msec" : "ns";
	value->value *= nanoseconds / saved_unit_nanoseconds(value->unit);
	value->scale *= nanoseconds / saved_unit_nanoseconds(value->unit);
}

static struct pmukit_error *record_count(const struct saved_file *file,
                                         const struct saved_count *count, struct compare_side *side,
                                         struct arena *arena)
{
	struct pmukit_value value = saved_count_value(count);

	use_stats_unit(&value);

	struct measure model = measure_of(&value, NULL);

	/* perf leaves out a spread of 0. */
	model.summary = summary_of(file, value.value, isnan(count->spread) ? 0 : count->spread);
	if (model.reason)
		TRY_ALLOC(model.reason = arena_printf(
				  arena, "%s has it as not %s", side->path,
				  count->status == SAVED_NOT_COUNTED ? "counted" : "supported"));
	return side_record(side, arena, &model, value.value);
}

static struct pmukit_error *record_run(const struct saved_file *file, const struct saved_run *run,
                                       struct compare_side *side, struct arena *arena)
{
	struct measure time = { .name = WALL_TIME,
		                .unit = "s",
		                .better = BETTER_LOWER,
		                .coverage = 1,
		                .summary = summary_of(file, run->elapsed, run->elapsed_spread) };
	struct measure memory = {
		.name = PEAK_MEMORY, .unit = "bytes", .better = BETTER_LOWER, .coverage = 1
	};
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
	AUTO(evaluator_lines_free) struct evaluator_lines moved = { 0 };
	double mean = *value;

	/* perf leaves out a spread of 0. */
	*value *= 1 + SPREAD_ROUNDING + (isnan(spread) ? 0 : spread);
	TRY(evaluator_evaluate(evaluator, part, SAVED_WHOLE, &moved));
	*value = mean;
	for (size_t i = 0; i < lines->count && i < moved.count; i++)
		errors[i] += fabs(moved.items[i].value.value - lines->items[i].value.value);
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

static struct pmukit_error *record_metrics(const struct saved_file *file,
                                           const struct saved_run *run, struct evaluator *evaluator,
                                           struct compare_side *side, struct arena *arena)
{
	AUTO(evaluator_lines_free) struct evaluator_lines lines = { 0 };
	bool has_errors =
		has_spreads(file) && run->totals.items->counts.count <= MAX_COUNTS_WITH_ERRORS;

	TRY(evaluator_evaluate(evaluator, run->totals.items, SAVED_WHOLE, &lines));

	AUTO_FREE double *errors = calloc(lines.count + 1, sizeof(*errors));

	TRY_ALLOC(errors);
	if (has_errors)
		TRY(find_errors(evaluator, run, &lines, errors));
	for (size_t i = 0; i < lines.count; i++) {
		const struct evaluator_line *line = &lines.items[i];
		struct measure model = measure_of(&line->value, &line->source->metric);

		model.name = line->source->name;
		model.modifiers = line->source->modifiers;
		if (has_errors && isfinite(errors[i]))
			model.summary = (struct observations){ run->repeats, NULL,
				                               line->value.value, errors[i] };
		TRY(side_record(side, arena, &model, line->value.value));
	}
	return NULL;
}

static struct pmukit_error *start_evaluator(const struct saved_file *file,
                                            const struct compare_options *options,
                                            struct platform **platform, struct evaluator *evaluator)
{
	struct metric_options usual;

	TRY(platform_open(&options->machine, platform));
	TRY(metric_options_of(*platform, &usual));
	return evaluator_prepare(evaluator,
	                         &(struct evaluator_plan){ .platform = *platform,
	                                                   .wanted = &options->metrics,
	                                                   .smt = usual.smt,
	                                                   .duration = NAN },
	                         file);
}

struct pmukit_error *store_load_stat(struct sides *sides, struct text *bytes, const char *path,
                                     const struct compare_options *options)
{
	AUTO(saved_file_free) struct saved_file file = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(evaluator_free) struct evaluator evaluator = { 0 };

	TRY(saved_parse(bytes, path, options->decimal, &file));
	if (options->metrics.count)
		TRY(start_evaluator(&file, options, &platform, &evaluator));
	TRY(sides_add(sides, (struct compare_side){ .label = path,
	                                            .path = path,
	                                            .unread_line = file.unread_line,
	                                            .resolves_metrics = platform }));

	struct compare_side *side = vector_last(&sides->list);

	if (file.simulator)
		TRY_ALLOC(side->simulator = arena_string(&sides->arena, file.simulator));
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
