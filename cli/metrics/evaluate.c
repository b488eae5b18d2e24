/* Gives each operand the count of one part that suits it best. */
#include "metrics/evaluator.h"

#include <math.h>
#include <string.h>

#define SECOND_TOLERANCE 0.05

struct link {
	uint32_t name;
	size_t next; /* One more than the index of the name's next count, or 0. */
};

struct evaluation {
	struct evaluator *evaluator;
	const struct saved_part *part;
	struct link *links; /* By count. */
	struct pmukit_error *error;

	const struct evaluator_metric *metric;
	const struct saved_count *anchor; /* The other operands come from its group if they can. */
	struct arena arena;
};

static void evaluation_free(struct evaluation *evaluation)
{
	for (size_t i = 0; evaluation->links && i < evaluation->part->counts.count; i++)
		evaluation->evaluator->first_counts[evaluation->links[i].name] = 0;
	arena_free(&evaluation->arena);
}

struct choice {
	const struct saved_count *count, *out_of_scope;
	const struct saved_name *name;
	size_t candidates;
};

/* A group's rows are neighbours and have one coverage. At equal distance, the later row wins. */
static size_t distance(const struct saved_count *count, const struct saved_count *anchor)
{
	if (!anchor || count->coverage != anchor->coverage)
		return SIZE_MAX;
	return count >= anchor ? 2 * (size_t)(count - anchor) : 2 * (size_t)(anchor - count) + 1;
}

static bool is_better(const struct saved_count *a, const struct saved_count *b,
                      const struct saved_count *anchor)
{
	return (COMPARE(a->status, b->status)                       ?:
	                COMPARE(distance(a, anchor), distance(b, anchor)) ?:
	                COMPARE(b->coverage, a->coverage)) < 0;
}

static struct choice choose(struct evaluation *evaluation, const struct operand *operand)
{
	struct name_indexes matches = { 0 };
	struct choice choice = { 0 };

	if (!evaluation->error)
		evaluation->error = evaluator_matches(evaluation->evaluator, operand, &matches);
	vector_for_each(index, &matches) {
		const struct saved_name *name = &evaluation->evaluator->names.all.items[*index];

		for (size_t i = evaluation->evaluator->first_counts[*index]; i;
		     i = evaluation->links[i - 1].next) {
			const struct saved_count *count = &evaluation->part->counts.items[i - 1];

			if (!name_is_in_scope(name, operand, &evaluation->metric->scope)) {
				choice.out_of_scope = count;
				break;
			}
			choice.candidates++;
			if (!choice.count || is_better(count, choice.count, evaluation->anchor)) {
				choice.count = count;
				choice.name = name;
			}
		}
	}
	return choice;
}

static struct metric_count unavailable(const char *reason)
{
	return (struct metric_count){ .status = METRIC_UNAVAILABLE, .reason = reason };
}

static struct metric_count read_duration(const struct evaluation *evaluation)
{
	double seconds = evaluation->part->duration;

	if (isnan(seconds) && isnan(evaluation->part->time))
		seconds = evaluation->evaluator->plan.duration;
	if (!isnan(seconds))
		return (struct metric_count){ .value = seconds * 1e9 };
	return unavailable(isnan(evaluation->part->time)
	                           ? "the file gives no elapsed time; give it with --set "
	                             "duration_time=SECONDS"
	                           : "the file does not show when this interval began");
}

static struct metric_count read_operand(void *context, const struct operand *operand)
{
	struct evaluation *evaluation = context;

	if (operand_is_duration(operand))
		return read_duration(evaluation);

	struct choice choice = choose(evaluation, operand);

	if (!choice.count && choice.out_of_scope)
		return unavailable(arena_printf(&evaluation->arena,
		                                "the file has it only as %s, which would mix "
		                                "privilege levels or kinds of core",
		                                choice.out_of_scope->event));
	if (!choice.count)
		return unavailable("it is not in the file");
	if (choice.count->status == SAVED_NOT_COUNTED)
		return (struct metric_count){ .status = METRIC_NEVER_RAN };
	if (choice.count->status == SAVED_NOT_SUPPORTED)
		return unavailable("the file says <not supported>");

	double value = raw_count(&evaluation->evaluator->names, choice.name, choice.count);

	return isnan(value)
	               ? unavailable(arena_printf(&evaluation->arena,
	                                          "its scale to %s is not known; use --sysroot",
	                                          choice.count->unit))
	               : (struct metric_count){ .value = value };
}

/* Anchors at the operand with the fewest rows. Returns whether the part has them all. */
static bool find_anchor(struct evaluation *evaluation)
{
	const struct saved_count *anchor = NULL;
	size_t fewest = SIZE_MAX;
	bool has_all = true;

	evaluation->anchor = NULL;
	vector_for_each(operand, &evaluation->metric->operands) {
		struct choice choice = choose(evaluation, *operand);

		has_all &= choice.count || choice.out_of_scope || operand_is_duration(*operand);
		if (choice.count && choice.candidates < fewest && !operand_is_time(*operand)) {
			fewest = choice.candidates;
			anchor = choice.count;
		}
	}
	evaluation->anchor = anchor;
	return has_all;
}

/* An uncore PMU's count stands on one CPU's row, but covers its whole socket. */
static bool mixes_socket_and_part(const struct evaluator_metric *metric, enum saved_split split)
{
	bool has_uncore = false, has_other = false;

	if (split == SAVED_WHOLE || split == SAVED_BY_SOCKET)
		return false;
	vector_for_each(operand, &metric->operands) {
		const struct event *event = (*operand)->events;

		if (!(*operand)->event_count || event->kind == EVENT_TOOL)
			continue;
		if (event->per_package)
			has_uncore = true;
		else
			has_other = true;
	}
	return has_uncore && has_other;
}

/* POWER's bus frequency is one count times a constant, which is right for one second only. */
static bool assumes_one_second(const struct evaluator_metric *metric)
{
	return metric->operands.count == 1 && !operand_is_time(metric->operands.items[0]) &&
	       strstr(metric->metric.unit, "Hz");
}

static struct metric_line evaluate(struct evaluation *evaluation, enum saved_split split)
{
	const struct evaluator_metric *metric = evaluation->metric;
	struct metric_line line = { .metric = &metric->metric, .coverage = 1 };

	if (mixes_socket_and_part(metric, split)) {
		line.result = (struct metric_result){
			.status = METRIC_UNAVAILABLE,
			.value = NAN,
			.reason = "it would mix a whole socket's count with a part's",
		};
		return line;
	}
	if (assumes_one_second(metric) &&
	    !(fabs(evaluation->part->duration - 1) < SECOND_TOLERANCE)) {
		line.result = (struct metric_result){
			.status = METRIC_UNAVAILABLE,
			.value = NAN,
			.reason =
				"its formula holds only for counts of one second, as with -I 1000",
		};
		return line;
	}
	metric_evaluate_operands(line.metric, read_operand, evaluation, &line.result);
	vector_for_each(operand, &metric->operands) {
		const struct saved_count *count = choose(evaluation, *operand).count;

		if (count && !count->status)
			line.coverage = MIN(line.coverage, count->coverage);
	}
	line.is_scaled = line.coverage < 1;
	return line;
}

static struct pmukit_error *index_counts(struct evaluation *evaluation)
{
	struct evaluator *evaluator = evaluation->evaluator;
	const struct saved_part *part = evaluation->part;

	TRY_ALLOC(evaluation->links =
	                  ARENA_NEW(&evaluation->arena, struct link, part->counts.count));
	for (size_t i = part->counts.count; i--;) {
		uint32_t name = saved_name_index(&evaluator->names, &part->counts.items[i]);

		evaluation->links[i] = (struct link){ name, evaluator->first_counts[name] };
		evaluator->first_counts[name] = i + 1;
	}
	return NULL;
}

struct pmukit_error *evaluator_evaluate(struct evaluator *evaluator, const struct saved_part *part,
                                        enum saved_split split, struct evaluator_lines *lines)
{
	AUTO(evaluation_free)
	struct evaluation evaluation = { .evaluator = evaluator, .part = part };

	lines->count = 0;
	TRY(index_counts(&evaluation));
	vector_for_each(metric, &evaluator->metrics) {
		struct evaluator_line line = { .source = metric };

		evaluation.metric = metric;

		bool is_shown = find_anchor(&evaluation) || evaluator->plan.wanted->count;

		if (is_shown)
			line.line = evaluate(&evaluation, split);
		TRY(evaluation.error);
		if (is_shown)
			TRY(vector_push(lines, line));
	}
	return NULL;
}
