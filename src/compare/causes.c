#include "compare/causes.h"

#include "compare/line_pairs.h"
#include <math.h>

#define MOST_CAUSES ((size_t)10)
/* Changes within their margins only fill a list up to this length. */
#define MOST_IF_DOUBTFUL ((size_t)3)
/* What would be shown as 0.00% is left out. */
#define LEAST_SHARE 0.00005

struct scale {
	const struct costs *const *sides;
	double whole, change;
	double critical; /* The multiple of the standard error that bounds a change. */
};

void causes_free(struct causes *causes)
{
	function_pairing_free(&causes->pairing);
	vector_free(&causes->functions);
	vector_free(&causes->lines);
}

/* Of the mean. Runs that agree do not make samples exact, so it allows for one more or less. */
static double variance_of(const struct costs *costs, struct cost cost, double total)
{
	double runs = (double)costs->runs,
	       sample = costs->samples ? total / (double)costs->samples : 0;

	return (runs > 1 ? cost.squares / (runs - 1) / runs : 0) + sample * sample;
}

static void weigh(struct cause *cause, const struct scale *scale, struct cost before,
                  struct cost after)
{
	double variance = variance_of(scale->sides[BEFORE], before, scale->whole) +
	                  variance_of(scale->sides[AFTER], after, scale->whole + scale->change);

	cause->baseline = before.mean;
	cause->candidate = after.mean;
	cause->share = (after.mean - before.mean) / scale->whole;
	cause->margin = variance ? scale->critical * sqrt(variance) / scale->whole : 0;
}

static bool is_doubtful(const struct cause *cause)
{
	return fabs(cause->share) <= cause->margin;
}

static int compare_causes(const void *first, const void *second)
{
	const struct cause *a = first, *b = second;

	return COMPARE(is_doubtful(a), is_doubtful(b))
	               ?: COMPARE(fabs(b->share), fabs(a->share))
	               ?: strcmp(a->function, b->function)
	               ?: COMPARE(a->line, b->line);
}

static struct pmukit_error *keep_largest(struct cause_vector *all, const struct scale *scale,
                                         struct cause_vector *kept)
{
	size_t count = 0;

	vector_for_each(cause, all)
		if (fabs(cause->share) >= LEAST_SHARE)
			all->items[count++] = *cause;
	all->count = count;
	vector_sort(all, compare_causes);
	all->count = MIN(all->count, MOST_CAUSES);
	while (all->count > MOST_IF_DOUBTFUL && is_doubtful(vector_last(all)))
		all->count--;
	for (int rank = 0; rank <= 2; rank++)
		vector_for_each(cause, all)
			if (rank == (is_doubtful(cause) ? 2 : cause->share * scale->change < 0))
				TRY(vector_push(kept, *cause));
	return NULL;
}

static struct pmukit_error *add_lines(const struct function_pairing *pairing,
                                      const struct scale *scale, struct cause *function,
                                      struct cause_vector *lines)
{
	AUTO_VECTOR struct line_pairs pairs = { 0 };
	double most = 0;

	TRY(line_pairs_find(pairing, function->pair, &pairs));
	vector_for_each(pair, &pairs) {
		const struct line_cost *before = pair->sides[BEFORE], *after = pair->sides[AFTER];
		const struct line_cost *shown = after ?: before;
		struct cause line = *function;

		if (!shown)
			continue;
		line.file = shown->file;
		line.line = shown->line;
		weigh(&line, scale, before ? before->cost : (struct cost){ 0 },
		      after ? after->cost : (struct cost){ 0 });
		TRY(vector_push(lines, line));
		if (line.share / function->share > most) {
			most = line.share / function->share;
			function->file = line.file;
			function->line = line.line;
		}
	}
	return NULL;
}

/* A metric has no costs of its own: of its events, this takes the one that changed most. */
static const char *choose_event(const struct compare_side *baseline,
                                const struct compare_side *side, const struct judgement *judgement)
{
	const struct measured_change *culprit = judgement_find_culprit(judgement, side);
	const char *chosen = NULL;
	double most = -1;

	vector_for_each(after, &side->costs) {
		const struct costs *before = costs_of_event(&baseline->costs, after->event);
		double whole = before ? costs_total(before) : 0;

		if (!whole || !after->runs)
			continue;
		if (culprit && !strcmp(culprit->name, after->event))
			return after->event;
		if (fabs(costs_total(after) / whole - 1) > most) {
			most = fabs(costs_total(after) / whole - 1);
			chosen = after->event;
		}
	}
	return chosen;
}

struct pmukit_error *causes_find(struct causes *causes, const struct compare_side *baseline,
                                 const struct judgement *judgement, double alpha)
{
	AUTO_VECTOR struct cause_vector all = { 0 };
	struct function_pairing *pairing = &causes->pairing;

	causes->event = choose_event(baseline, causes->side, judgement);
	if (!causes->event)
		return NULL;

	const struct costs *before = costs_of_event(&baseline->costs, causes->event);
	const struct costs *after = costs_of_event(&causes->side->costs, causes->event);
	/* The fewer runs err on the safe side, but one run adds no variance. */
	size_t runs = MIN(before->runs, after->runs) > 1 ? MIN(before->runs, after->runs)
	                                                 : MAX(before->runs, after->runs);
	struct scale scale = { pairing->sides, costs_total(before),
		               costs_total(after) - costs_total(before),
		               student_critical_value(runs, alpha) };

	TRY(function_pairing_find(pairing, before, after));
	vector_for_each(pair, &pairing->pairs) {
		struct cause cause = { pair->name, pair->binary,
			               .pair = (uint32_t)(pair - pairing->pairs.items) };

		weigh(&cause, &scale, pair->costs[BEFORE], pair->costs[AFTER]);
		TRY(vector_push(&all, cause));
	}
	TRY(keep_largest(&all, &scale, &causes->functions));
	all.count = 0;
	vector_for_each(function, &causes->functions)
		TRY(add_lines(pairing, &scale, function, &all));
	return keep_largest(&all, &scale, &causes->lines);
}
