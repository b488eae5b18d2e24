/* Gives each row its value, and turns the operand rows of each unit into rows of metrics. */
#include "measure/results.h"

#include "metric/operand.h"
#include <math.h>

struct evaluation {
	const struct measurement *measurement;
	struct results *results;
	const struct count_row **rows; /* By instance; NULL if this unit has none. */
	const struct metric *metric;
	const size_t *instances; /* Of the metric's events. */
};

static const struct count_row *row_of_event(const struct evaluation *evaluation, size_t event)
{
	const struct schedule *schedule = &evaluation->measurement->schedule;

	for (size_t i = 0; i < evaluation->metric->event_count; i++)
		if (evaluation->metric->events[i] == event)
			return evaluation->rows[evaluation->instances[i]];
	/* A threshold's. */
	return evaluation->rows[schedule->events.items[event].instances.items[0]];
}

static struct operand_count read_operand(void *context, const struct operand *operand)
{
	struct operand_count sum = { COUNT_MEASURED, .coverage = 1 };

	if (!operand->is_listed)
		return (struct operand_count){ .status = COUNT_UNAVAILABLE };
	for (size_t i = 0; i < operand->event_count; i++) {
		const struct count_row *row = row_of_event(context, operand->indexes[i]);

		if (!row)
			return (struct operand_count){ COUNT_UNAVAILABLE,
				                       .reason =
				                               "it is not counted on these CPUs" };
		if (row->event->kind == EVENT_TOOL && !event_is_duration(row->event) &&
		    row->aggregation)
			return (struct operand_count){ COUNT_UNAVAILABLE,
				                       .reason = "it is known only as a total" };
		if (!count_has_value(&row->count))
			return (struct operand_count){ row->count.status,
				                       .reason = row->value.reason };
		sum.status = MAX(sum.status, row->count.status);
		sum.value += row->values.mean;
		sum.coverage = MIN(sum.coverage, row->value.coverage);
	}
	return sum;
}

/* False if none of the metric's PMUs counts in this unit. */
static bool is_counted_here(const struct evaluation *evaluation)
{
	bool has_counter = false;

	for (size_t i = 0; i < evaluation->metric->event_count; i++) {
		size_t event = evaluation->metric->events[i];

		if (evaluation->measurement->events.events.items[event].kind == EVENT_TOOL)
			continue;
		if (evaluation->rows[evaluation->instances[i]])
			return true;
		has_counter = true;
	}
	return !has_counter;
}

static struct pmukit_error *add_notes(const struct evaluation *evaluation, struct count_row *metric)
{
	const struct count_row *previous = NULL;
	bool fell_back = false, spans_passes = false;
	const char *note = NULL;

	for (size_t i = 0; i < evaluation->metric->event_count; i++) {
		const struct count_row *row = evaluation->rows[evaluation->instances[i]];

		if (!row || row->event->kind == EVENT_TOOL)
			continue;
		spans_passes |= previous && previous->pass != row->pass;
		fell_back |= row->excludes_kernel && !row->event->attr.exclude_kernel &&
		             !event_is_clock(row->event);
		note = note ?: row->value.note;
		previous = row;
	}
	if (fell_back)
		TRY(row_add_note(metric, evaluation->results, "",
		                 "from user code only, since counting in the kernel was refused"));
	if (spans_passes)
		TRY(row_add_note(metric, evaluation->results, "",
		                 "its events were counted in different runs"));
	return row_add_note(metric, evaluation->results, "", note);
}

static struct pmukit_error *add_metric(struct evaluation *evaluation, struct count_row row,
                                       struct count_rows *shown)
{
	const struct measure_options *options = evaluation->measurement->options;
	const struct count_source source = {
		read_operand, evaluation,
		.covers_sockets = options->target.all_cpus && !options->target.cpus &&
		                  !options->cgroups.count &&
		                  options->aggregation != AGGREGATE_CPU &&
		                  options->aggregation != AGGREGATE_CORE,
		.is_simulated = evaluation->measurement->backend->simulator,
		.seconds = evaluation->results->elapsed.mean / 1e9
	};

	row.metric = evaluation->metric;
	TRY(metric_measure(row.metric, &source, &evaluation->results->arena, &row.value,
	                   &row.cause));
	if (value_exists(&row.value))
		TRY(add_notes(evaluation, &row));
	/* One that nobody asked for need not say why it has no value. */
	return value_exists(&row.value) || measure_has_metrics(options) ? vector_push(shown, row)
	                                                                : NULL;
}

static void set_value(struct count_row *row, bool is_simulated)
{
	bool has_value = count_has_value(&row->count);

	row->value.status =
		has_value && is_simulated ? PMUKIT_SIMULATED : status_of_count(row->count.status);
	row->value.value = has_value ? row->values.mean * row->value.scale : NAN;
	row->value.count = has_value ? count_total(&row->count) : 0;
	row->value.coverage = has_value ? count_coverage(&row->count) : 0;
	row->cause = row->value.reason;
}

static struct pmukit_error *finish_unit(struct evaluation *evaluation, struct count_row *first,
                                        const struct count_row *end, struct count_rows *shown)
{
	const struct measurement *measurement = evaluation->measurement;
	struct count_row model = { .unit_index = first->unit_index,
		                   .unit_label = first->unit_label,
		                   .aggregation = first->aggregation,
		                   .operand = NO_OPERAND };

	rows_find_ratios(first, end, evaluation->results->elapsed.mean);
	/* The duration stands in the first unit only, and holds for all. */
	for (size_t i = 0; i < measurement->schedule.instances.count; i++)
		if (evaluation->rows[i] && !event_is_duration(evaluation->rows[i]->event))
			evaluation->rows[i] = NULL;
	for (struct count_row *row = first; row < end; row++) {
		set_value(row, measurement->backend->simulator);
		model.cpu_count = MAX(model.cpu_count, row->cpu_count);
		model.cgroup = row->cgroup;
		if (row->operand == NO_OPERAND)
			TRY(vector_push(shown, *row));
		else
			evaluation->rows[row->operand] = row;
	}
	for (size_t i = 0; i < measurement->metrics.metrics.count; i++) {
		model.event_index = (uint32_t)i;
		evaluation->metric = &measurement->metrics.metrics.items[i];
		evaluation->instances = measurement->operands_of.items[i];
		if (is_counted_here(evaluation))
			TRY(add_metric(evaluation, model, shown));
	}
	return NULL;
}

struct pmukit_error *results_finish(struct results *results, const struct measurement *measurement)
{
	struct evaluation evaluation = { .measurement = measurement, .results = results };
	AUTO_VECTOR struct count_rows all = results->rows;
	struct count_row *rows = all.items;

	results->rows = (struct count_rows){ 0 };
	TRY_ALLOC(evaluation.rows = ARENA_NEW(&results->arena, const struct count_row *,
	                                      measurement->schedule.instances.count));
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && rows[end].unit_index == rows[first].unit_index)
			end++;
		TRY(finish_unit(&evaluation, rows + first, rows + end, &results->rows));
	}
	return NULL;
}
