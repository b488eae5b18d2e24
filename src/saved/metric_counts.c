/* Gives each operand the count of one part that suits it best. */
#include "saved/metrics.h"

#include <math.h>
#include <string.h>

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

static struct operand_count unavailable(struct evaluation *evaluation, const char *reason)
{
	if (!reason && !evaluation->error)
		evaluation->error = error_no_memory();
	return (struct operand_count){ COUNT_UNAVAILABLE, .reason = reason };
}

static double seconds_of(const struct evaluation *evaluation)
{
	const struct saved_part *part = evaluation->part;

	return isnan(part->duration) && isnan(part->time) ? evaluation->evaluator->plan.duration
	                                                  : part->duration;
}

static struct operand_count read_duration(struct evaluation *evaluation)
{
	if (!isnan(seconds_of(evaluation)))
		return (struct operand_count){ COUNT_MEASURED, seconds_of(evaluation) * 1e9, 1,
			                       NULL };
	return unavailable(evaluation,
	                   isnan(evaluation->part->time)
	                           ? "the file gives no elapsed time; give it with --set "
	                             "duration_time=SECONDS"
	                           : "the file does not show when this interval began");
}

static struct operand_count read_operand(void *context, const struct operand *operand)
{
	struct evaluation *evaluation = context;

	if (operand_is_duration(operand))
		return read_duration(evaluation);

	struct choice choice = choose(evaluation, operand);
	const struct saved_count *count = choice.count;

	if (!count && choice.out_of_scope)
		return unavailable(evaluation,
		                   arena_printf(&evaluation->arena,
		                                "the file has it only as %s, which would mix "
		                                "privilege levels or kinds of core",
		                                choice.out_of_scope->event));
	if (!count)
		return unavailable(evaluation, "it is not in the file");
	if (count->status == SAVED_NOT_COUNTED)
		return (struct operand_count){ .status = COUNT_NEVER_RAN };
	if (count->status == SAVED_NOT_SUPPORTED)
		return unavailable(evaluation, saved_count_value(count).reason);

	double value = raw_count(&evaluation->evaluator->names, choice.name, count);

	if (isnan(value))
		return unavailable(evaluation,
		                   arena_printf(&evaluation->arena,
		                                "its scale to %s is not known; use --sysroot",
		                                count->unit));
	return (struct operand_count){ count->is_scaled ? COUNT_SCALED : COUNT_MEASURED, value,
		                       count->coverage, NULL };
}

/* Anchors at the operand with the fewest rows. Returns whether the part has them all. */
static bool find_anchor(struct evaluation *evaluation)
{
	const struct saved_count *anchor = NULL;
	size_t fewest = SIZE_MAX;
	bool has_all = true;

	evaluation->anchor = NULL;
	metric_for_each_operand(operand, &evaluation->metric->metric)
	{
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
	const struct count_source source = { read_operand, &evaluation,
		                             split == SAVED_WHOLE || split == SAVED_BY_SOCKET,
		                             part->counts.count && part->counts.items->is_simulated,
		                             seconds_of(&evaluation) };
	const char *cause;

	evaluator_lines_free(lines);
	TRY_ALLOC(lines->items = ARENA_NEW(&lines->arena, struct evaluator_line,
	                                   evaluator->metrics.count));
	TRY(index_counts(&evaluation));
	vector_for_each(metric, &evaluator->metrics) {
		struct evaluator_line *line = &lines->items[lines->count];

		evaluation.metric = line->source = metric;
		if (!find_anchor(&evaluation) && !evaluator->plan.wanted->count)
			continue;
		lines->count++;
		TRY(metric_measure(&metric->metric, &source, &lines->arena, &line->value, &cause));
	}
	return evaluation.error;
}

void evaluator_lines_free(struct evaluator_lines *lines)
{
	arena_free(&lines->arena);
	lines->count = 0;
}
