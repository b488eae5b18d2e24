/* Turns the operand rows of each unit into one row for each metric. */
#include "stat/results.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct evaluation {
	const struct selection *selection;
	const struct stat_settings *settings;
	struct results *results;
	const struct count_row **rows; /* By instance; NULL if this unit has none. */
	const struct metric *metric;
	const size_t *operands;
	uint64_t common_running; /* See find_common_running(). */
	const char *cause;       /* Of the first operand that was unavailable. */
};

static bool is_duration(const struct event *event)
{
	return event->kind == EVENT_TOOL && event->attr.config == TOOL_DURATION_TIME;
}

static const struct count_row *operand_row(const struct evaluation *evaluation, size_t operand)
{
	return evaluation->rows[evaluation->operands[operand]];
}

static const struct count_row *row_of_event(const struct evaluation *evaluation, size_t event)
{
	for (size_t i = 0; i < evaluation->metric->event_count; i++)
		if (evaluation->metric->events[i] == event)
			return operand_row(evaluation, i);
	/* A threshold's. */
	return evaluation
	        ->rows[evaluation->selection->schedule.events.items[event].instances.items[0]];
}

static struct metric_count read_count(void *context, size_t event)
{
	struct evaluation *evaluation = context;
	const struct count_row *row = row_of_event(evaluation, event);

	if (!row)
		return (struct metric_count){ METRIC_UNAVAILABLE, 0,
			                      "it is not counted on these CPUs" };
	if (row->event->kind == EVENT_TOOL && !is_duration(row->event) && row->aggregation)
		return (struct metric_count){ METRIC_UNAVAILABLE, 0,
			                      "it is known only as a total" };
	if (row->count.status == COUNT_NEVER_RAN)
		return (struct metric_count){ METRIC_NEVER_RAN, 0, NULL };
	if (row->count.status == COUNT_UNAVAILABLE) {
		if (!evaluation->cause)
			evaluation->cause = row->reason;
		return (struct metric_count){ METRIC_UNAVAILABLE, 0, row->reason };
	}

	double value = row->values.mean;

	if (row->left_unscaled && evaluation->common_running && row->count.running)
		value *= (double)evaluation->common_running / (double)row->count.running;
	return (struct metric_count){ METRIC_OK, value, NULL };
}

/*
 * Counts on one kind of core are not scaled, so those of groups that took turns must be brought to
 * one length of time before they are compared. 0 if there is no need.
 */
static uint64_t find_common_running(const struct evaluation *evaluation)
{
	const struct event_instance *instances = evaluation->selection->schedule.instances.items,
				    *first = NULL;
	bool took_turns = false;
	uint64_t longest = 0;

	for (size_t i = 0; i < evaluation->metric->event_count; i++) {
		const struct event_instance *instance = &instances[evaluation->operands[i]];
		const struct count_row *row = operand_row(evaluation, i);

		if (!row || !row->left_unscaled)
			continue;
		first = first ? first : instance;
		took_turns |= instance->group != first->group;
		longest = MAX(longest, row->count.running);
	}
	return took_turns && !evaluation->settings->rerun ? longest : 0;
}

/* What the metric's operands in this unit have, taken together. */
struct survey {
	bool has_counter, has_row, has_machine_wide, has_cpu_bound, has_unscaled, has_scaled_hybrid;
	bool spans_passes, fell_back_to_user;
	const char *note;
};

static struct survey survey_operands(const struct evaluation *evaluation, struct metric_line *line)
{
	const struct count_row *previous = NULL;
	struct survey survey = { 0 };

	for (size_t i = 0; i < evaluation->metric->event_count; i++) {
		const struct event *event =
			&evaluation->selection->events.events.items[evaluation->metric->events[i]];
		const struct count_row *row = operand_row(evaluation, i);
		bool machine_wide = event->source && event->source->pmu->system_wide_only;

		if (event->kind == EVENT_TOOL)
			continue;
		survey.has_counter = true;
		survey.has_machine_wide |= machine_wide;
		survey.has_cpu_bound |= !machine_wide;
		if (!row)
			continue;
		survey.has_row = true;
		survey.has_unscaled |= row->left_unscaled;
		survey.has_scaled_hybrid |=
			row->on_one_core_type && row->count.status == COUNT_SCALED;
		survey.spans_passes |= previous && previous->pass != row->pass;
		survey.fell_back_to_user |= row->excludes_kernel && !event->attr.exclude_kernel &&
		                            !event_is_clock(event);
		survey.note = survey.note ? survey.note : row->note;
		line->is_scaled |= row->count.status == COUNT_SCALED;
		line->coverage = MIN(line->coverage, count_coverage(&row->count));
		previous = row;
	}
	return survey;
}

/* Why operands that have values still make no sense together, or NULL. */
static const char *find_mismatch(const struct survey *survey, const struct stat_settings *settings)
{
	bool whole_packages = settings->target.all_cpus && !settings->target.cpus &&
	                      !settings->cgroups.count && settings->aggregation != AGGREGATE_CPU &&
	                      settings->aggregation != AGGREGATE_CORE;

	if (survey->has_machine_wide && survey->has_cpu_bound && !whole_packages)
		return "it would mix counts of whole sockets with counts of a part; use -a, alone "
		       "or with --per-socket";
	if (survey->has_unscaled && survey->has_scaled_hybrid)
		return "only some of its events could be scaled on this kind of core; use --rerun";
	return NULL;
}

static struct pmukit_error *add_notes(struct results *results, const struct survey *survey,
                                      struct count_row *row)
{
	if (survey->fell_back_to_user)
		TRY(row_add_note(row, results, "",
		                 "from user code only, since counting in the kernel was refused"));
	if (survey->spans_passes)
		TRY(row_add_note(row, results, "", "its events were counted in different runs"));
	return row_add_note(row, results, "", survey->note);
}

/* `row` starts as the unit's. It gets no metric if none of the metric's PMUs counts there. */
static struct pmukit_error *evaluate(struct evaluation *evaluation, struct count_row *row)
{
	struct metric_line *line = ARENA_NEW(&evaluation->results->arena, struct metric_line, 1);

	TRY_ALLOC(line);
	*line = (struct metric_line){ .metric = evaluation->metric, .coverage = 1 };

	struct survey survey = survey_operands(evaluation, line);
	const char *mismatch = find_mismatch(&survey, evaluation->settings);

	if (survey.has_counter && !survey.has_row)
		return NULL;
	evaluation->common_running = find_common_running(evaluation);
	evaluation->cause = NULL;
	line->is_scaled |= evaluation->common_running != 0;
	metric_evaluate(evaluation->metric, read_count, evaluation, &line->result);
	if (line->result.status == METRIC_OK && mismatch) {
		line->result = (struct metric_result){ .status = METRIC_UNAVAILABLE, .value = NAN };
		snprintf(line->result.reason, sizeof(line->result.reason), "%s", mismatch);
		evaluation->cause = NULL;
	}
	row->metric = line;
	row->name = evaluation->metric->label;
	if (line->result.status == METRIC_OK)
		return add_notes(evaluation->results, &survey, row);
	/* The bare cause lets metrics and events that share it share one remark. */
	row->reason = line->result.status == METRIC_UNAVAILABLE && evaluation->cause
	                      ? evaluation->cause
	                      : line->result.reason;
	return NULL;
}

static struct pmukit_error *evaluate_unit(struct evaluation *evaluation,
                                          const struct count_row *first,
                                          const struct count_row *end, struct count_rows *shown)
{
	const struct selection *selection = evaluation->selection;
	struct count_row model = { .unit_index = first->unit_index,
		                   .unit_label = first->unit_label,
		                   .aggregation = first->aggregation,
		                   .operand = NO_OPERAND };

	/* The duration stands in the first unit only, and holds for all. */
	for (size_t i = 0; i < selection->schedule.instances.count; i++)
		if (evaluation->rows[i] && !is_duration(evaluation->rows[i]->event))
			evaluation->rows[i] = NULL;
	for (const struct count_row *row = first; row < end; row++) {
		model.cpu_count = MAX(model.cpu_count, row->cpu_count);
		model.cgroup = row->cgroup;
		if (row->operand == NO_OPERAND)
			TRY(vector_push(shown, *row));
		else
			evaluation->rows[row->operand] = row;
	}
	for (size_t i = 0; i < selection->metrics.metrics.count; i++) {
		struct count_row row = model;

		row.event_index = (uint32_t)i;
		evaluation->metric = &selection->metrics.metrics.items[i];
		evaluation->operands = selection->operands_of.items[i];
		TRY(evaluate(evaluation, &row));
		if (row.metric)
			TRY(vector_push(shown, row));
	}
	return NULL;
}

struct pmukit_error *results_evaluate(struct results *results, const struct selection *selection,
                                      const struct stat_settings *settings)
{
	struct evaluation evaluation = { .selection = selection,
		                         .settings = settings,
		                         .results = results };
	AUTO_VECTOR struct count_rows shown = { 0 };
	const struct count_row *rows = results->rows.items;

	if (!selection->metrics.metrics.count)
		return NULL;
	TRY_ALLOC(evaluation.rows = ARENA_NEW(&results->arena, const struct count_row *,
	                                      selection->schedule.instances.count));
	for (size_t first = 0, end = 0; first < results->rows.count; first = end) {
		while (end < results->rows.count && rows[end].unit_index == rows[first].unit_index)
			end++;
		TRY(evaluate_unit(&evaluation, rows + first, rows + end, &shown));
	}
	vector_free(&results->rows);
	results->rows = shown;
	shown = (struct count_rows){ 0 };
	return NULL;
}
