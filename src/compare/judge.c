#include "compare/judge.h"

#include "base/scan.h"
#include "base/text.h"
#include <math.h>
#include <string.h>

/* With no gate, an interval is narrow enough within a point, or a tenth of the change, each way. */
#define CLEAR_MARGIN 0.01
#define CLEAR_SHARE 0.1
#define MOST_NAMES_LISTED ((size_t)8)

void judgement_free(struct judgement *judgement)
{
	vector_free(&judgement->findings);
	arena_free(&judgement->arena);
}

/* Whether a measure is what the user typed, allowing for what stat adds to a name. */
static bool answers_to(const char *name, const char *typed)
{
	size_t length = strlen(typed);

	if (strncasecmp(name, typed, length) != 0)
		return false;
	name += length;
	return !*name || !strcmp(name, ":u") || skip_prefix(name, " [") ||
	       (!strcmp(name, "u") && strpbrk(typed, ":/"));
}

static bool answers_to_any(const char *name, const struct string_vector *typed)
{
	vector_for_each(word, typed)
		if (answers_to(name, *word))
			return true;
	return false;
}

static bool has_word(const char *name, const char *word)
{
	for (const char *at = name; (at = strcasestr(at, word)); at++)
		if ((at == name || !ascii_is_letter(at[-1])) && !ascii_is_letter(at[strlen(word)]))
			return true;
	return false;
}

/* A metric's name has a colon only after "vendor" and before modifiers. */
static bool is_tracepoint(const char *name)
{
	const char *colon = strchr(skip_prefix(name, "vendor:") ?: name, ':');

	return colon && colon[1 + strspn(colon + 1, LEVEL_LETTERS)];
}

/* Metrics files and saved runs from before `better` were judged by these words, and still are. */
static bool sounds_like_gain(const char *name)
{
	static const char *const gains[] = { "ipc",       "coreipc", "insn_per_cycle",
		                             "retiring",  "gflops",  "hit_rate",
		                             "hit_ratio", "ilp",     "throughput" };

	array_for_each(word, gains)
		if (has_word(name, *word))
			return true;
	return false;
}

static void find_direction(struct measured_change *finding, const struct compare_options *options)
{
	const struct measure *before = finding->baseline, *after = finding->candidate;
	enum direction better = (after ? after->better : 0) ?: before ? before->better : 0;
	bool is_users_metric = (after && after->is_metric) || (before && before->is_metric);

	if (answers_to_any(finding->name, &options->lower_is_better))
		better = BETTER_LOWER;
	else if (answers_to_any(finding->name, &options->higher_is_better))
		better = BETTER_HIGHER;
	else if (!better)
		better = is_tracepoint(finding->name) ? BETTER_LOWER
		                                      : direction_listed(finding->name);
	finding->higher_is_better =
		better ? better == BETTER_HIGHER : sounds_like_gain(finding->name);
	finding->assumes_direction = !better && (is_users_metric || finding->higher_is_better);
}

/* Splits at the commas and braces that are not among a PMU's terms. */
static struct pmukit_error *split_names(const struct string_vector *lists, struct arena *arena,
                                        struct string_vector *names)
{
	vector_for_each(list, lists) {
		const char *start = *list;
		bool in_terms = false;

		for (const char *at = start; at == *list || at[-1]; at++) {
			in_terms ^= *at == '/';
			if (*at && (in_terms || !strchr(",{}", *at)))
				continue;

			char *name = arena_substring(arena, start, (size_t)(at - start));

			TRY_ALLOC(name);
			if (at > start)
				TRY(vector_push(names, trim(name)));
			start = at + 1;
		}
	}
	return NULL;
}

static double mean_alone(const struct measure *measure)
{
	if (!measure || measure->reason)
		return NAN;

	struct observations sample = measure_observations(measure);

	return change_estimate(sample, sample, (struct change_method){ .alpha = 1 }).baseline;
}

/* A value that only one side has is still worth showing. */
static void keep_lone_value(struct measured_change *finding)
{
	double before = mean_alone(finding->baseline), after = mean_alone(finding->candidate);
	const struct measure *lone = isnan(after) ? finding->baseline : finding->candidate;

	if (!lone || isnan(before) == isnan(after))
		before = after = NAN;
	else
		finding->unit = lone->unit;
	finding->change = (struct change){ false, before, after, NAN, NAN, NAN };
}

static struct pmukit_error *add_finding(struct judgement *judgement, const struct sides *sides,
                                        const struct compare_side *side, const char *name)
{
	struct measured_change finding = { .side = side,
		                           .name = name,
		                           .unit = "",
		                           .baseline = side_find(sides->list.items, name),
		                           .candidate = side_find(side, name),
		                           .verdict = CHANGE_UNDECIDED };
	const struct measure *before = finding.baseline, *after = finding.candidate;

	if (!before || !after) {
		TRY_ALLOC(finding.reason =
		                  arena_printf(&judgement->arena, "not measured for '%s'",
		                               (before ? side : sides->list.items)->label));
	} else if (before->reason || after->reason) {
		finding.reason = before->reason ?: after->reason;
	} else if (strcmp(before->unit, after->unit) != 0) {
		finding.reason = "the two sides have it in different units";
	} else if (before->modifiers && after->modifiers &&
	           strcmp(before->modifiers, after->modifiers) != 0) {
		finding.reason = "the two sides count it at different privilege levels";
	} else {
		finding.unit = before->unit;
	}
	if (finding.reason)
		keep_lone_value(&finding);
	finding.is_focus = (before && before->is_named) || (after && after->is_named);
	return vector_push(&judgement->findings, finding);
}

/* Running resolves -e and -M into named measures. Between two files they may be mere words. */
static struct pmukit_error *focus_on_typed(struct judgement *judgement, const struct sides *sides,
                                           const struct compare_side *side, size_t first,
                                           const struct compare_options *options)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(split_names(&options->events, &judgement->arena, &names));
	if (!sides->list.items->resolves_metrics && !side->resolves_metrics)
		TRY(split_names(&options->metrics, &judgement->arena, &names));
	vector_for_each(name, &names) {
		bool found = false;

		for (size_t i = first; i < judgement->findings.count; i++)
			if (answers_to(judgement->findings.items[i].name, *name))
				found = judgement->findings.items[i].is_focus = true;
		if (found)
			continue;
		TRY(add_finding(judgement, sides, side, *name));
		vector_last(&judgement->findings)->is_focus = true;
	}
	return NULL;
}

static struct pmukit_error *check_simulators(const struct compare_side *a,
                                             const struct compare_side *b)
{
	if (!a->simulator != !b->simulator)
		return error_new(PMUKIT_INVALID,
		                 "'%s' is simulated and '%s' is measured, which do not compare; "
		                 "give --simulate for both or for neither",
		                 (a->simulator ? a : b)->label, (a->simulator ? b : a)->label);
	if (a->simulator && strcmp(a->simulator, b->simulator) != 0)
		return error_new(
			PMUKIT_INVALID,
			"'%s' was simulated by %s, and '%s' by %s; save the baseline again",
			a->label, a->simulator, b->label, b->simulator);
	return NULL;
}

static struct pmukit_error *add_side(struct judgement *judgement, const struct sides *sides,
                                     const struct compare_side *side,
                                     const struct compare_options *options)
{
	const struct compare_side *baseline = sides->list.items;
	const char *usual = side->simulator ? "instructions" : WALL_TIME;
	size_t first = judgement->findings.count;

	TRY(check_simulators(baseline, side));
	TRY(add_finding(judgement, sides, side, usual));
	vector_last(&judgement->findings)->is_focus |= !compare_names_measures(options);
	if (side->simulator && !side_find(side, usual) && compare_names_measures(options))
		judgement->findings.count--;
	vector_for_each(measure, &baseline->measures)
		if (!name_equal(measure->name, usual) &&
		    /* A saved baseline has more events than a gate simulates. */
		    (!side->simulator || side->path || side_find(side, measure->name)))
			TRY(add_finding(judgement, sides, side, measure->name));
	vector_for_each(measure, &side->measures)
		if (!name_equal(measure->name, usual) && !side_find(baseline, measure->name))
			TRY(add_finding(judgement, sides, side, measure->name));
	return baseline->path && side->path ? focus_on_typed(judgement, sides, side, first, options)
	                                    : NULL;
}

/* A misspelt name would silently turn the gate the wrong way round. */
static struct pmukit_error *check_directions(const struct judgement *judgement, const char *option,
                                             const struct string_vector *names)
{
	vector_for_each(name, names) {
		bool found = false;

		vector_for_each(finding, &judgement->findings)
			found |= answers_to(finding->name, *name);
		if (!found)
			return error_new(
				PMUKIT_NOT_FOUND,
				"--%s: '%s' is not among the measures; give one name each time",
				option, *name);
	}
	return NULL;
}

/* Names differ between files more often than events do, so it lists those that are there. */
static struct pmukit_error *refuse_gate(const struct measured_change *finding,
                                        const struct compare_side *baseline)
{
	const struct compare_side *lacking = finding->baseline ? finding->side : baseline;
	AUTO_TEXT struct text advice = { 0 };

	if (!finding->baseline || !finding->candidate)
		for (size_t i = 0; i < MIN(lacking->measures.count, MOST_NAMES_LISTED); i++)
			text_printf(&advice, "%s%s",
			            i ? ", " : "; -e can name what it has, such as ",
			            lacking->measures.items[i].name);
	return error_new(PMUKIT_UNSUPPORTED, "cannot gate on %s: %s%s", finding->name,
	                 finding->reason, text_string(&advice));
}

static bool is_narrow(const struct change *change)
{
	return isinf(change->estimate)
	               ? change->low > 0
	               : (change->high - change->low) / 2 <=
	                         fmax(CLEAR_MARGIN, CLEAR_SHARE * fabs(change->estimate));
}

bool count_follows_path(const char *name)
{
	return answers_to(name, "instructions") || answers_to(name, "branches");
}

static bool is_known_to_repeat(const struct compare_side *side, const char *name)
{
	return side->runs >= side_runs_to_repeat(side) ||
	       (side->repeats_jumps && count_follows_path(name));
}

/*
 * A second run of each side shows that a simulated count repeats, and so do first runs that are
 * equal. A side that was saved with one run can have no second, so the other's must do.
 */
static void narrow_if_exact(struct measured_change *finding, const struct compare_side *baseline,
                            double threshold)
{
	const struct compare_side *side = finding->side;
	struct change change = finding->change;
	double before, after;

	if (!measure_repeats(finding->baseline, &before) ||
	    !measure_repeats(finding->candidate, &after)) {
		finding->varies = true;
		return;
	}

	double margin = 2 * (before + after + baseline->jump_spread + side->jump_spread);

	if (change.baseline == change.candidate)
		change.estimate = 0;
	change.low = change.estimate - margin;
	change.high = change.estimate + margin;

	bool baseline_repeats = is_known_to_repeat(baseline, finding->name);
	bool side_repeats = is_known_to_repeat(side, finding->name);

	finding->is_exact = (side_repeats && (baseline_repeats || baseline->path)) ||
	                    (baseline_repeats && side->path) ||
	                    fabs(change.estimate) <= MIN(SAME_COUNT, threshold);
	if (finding->is_exact)
		finding->change = change;
}

static void estimate(struct measured_change *finding, const struct compare_side *baseline,
                     double alpha, const struct compare_options *options)
{
	struct change_method method = { alpha, sides_are_paired(baseline, finding->side),
		                        fmax(finding->baseline->step, finding->candidate->step),
		                        options->is_robust };

	finding->change = change_estimate(measure_observations(finding->baseline),
	                                  measure_observations(finding->candidate), method);
	if (baseline->simulator)
		narrow_if_exact(finding, baseline,
		                options->is_gate ? options->threshold_percent / 100 : 1);
	finding->verdict = change_judge(&finding->change, options->threshold_percent / 100,
	                                finding->higher_is_better);
	finding->has_failed =
		options->is_gate && finding->is_focus && finding->verdict == CHANGE_SHOWN;
}

const struct measured_change *judgement_find_culprit(const struct judgement *judgement,
                                                     const struct compare_side *side)
{
	vector_for_each(finding, &judgement->findings)
		if (finding->side == side && finding->has_failed)
			return finding;
	return NULL;
}

struct pmukit_error *judge(const struct sides *sides, const struct compare_options *options,
                           struct judgement *judgement)
{
	size_t focus_count = 0;
	bool all_narrow = true, all_exact = true;

	for (size_t i = 1; i < sides->list.count; i++)
		TRY(add_side(judgement, sides, &sides->list.items[i], options));
	if (sides->list.count > 1) {
		TRY(check_directions(judgement, "higher-is-better", &options->higher_is_better));
		TRY(check_directions(judgement, "lower-is-better", &options->lower_is_better));
	}
	vector_for_each(finding, &judgement->findings)
		focus_count += finding->is_focus;
	if (options->is_gate && !focus_count)
		return error_new(PMUKIT_INVALID, "-e and -M name nothing to gate on");

	/* The chance of a wrong verdict is shared among all that could give one. */
	judgement->alpha = (1 - options->confidence_percent / 100) / (double)MAX(focus_count, 1);

	vector_for_each(finding, &judgement->findings) {
		find_direction(finding, options);
		if (finding->reason && finding->is_focus && options->is_gate)
			return refuse_gate(finding, sides->list.items);
		if (finding->reason)
			continue;
		estimate(finding, sides->list.items, judgement->alpha, options);
		if (!finding->is_focus)
			continue;
		judgement->verdict = MAX(judgement->verdict, finding->verdict);
		all_exact &= finding->is_exact;
		all_narrow &= is_narrow(&finding->change);
	}
	judgement->is_exact = all_exact && focus_count;
	judgement->is_clear = options->is_gate ? judgement->verdict != CHANGE_UNDECIDED
	                                       : all_narrow && focus_count;
	return NULL;
}
