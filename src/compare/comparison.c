#include "compare/comparison.h"

#include "stats/outliers.h"
#include <math.h>
#include <string.h>

#define FEWEST_FOR_OUTLIERS 5

static struct pmukit_error *check_measure(struct notices *notices,
                                          const struct measured_change *finding,
                                          const struct compare_side *side,
                                          const struct measure *measure, bool is_robust)
{
	size_t runs = measure->values.count, outliers = 0;

	if (measure->note)
		TRY(notices_add(notices, NOTICE_ESTIMATE, NULL, "%s: %s", measure->name,
		                measure->note));
	if (runs < side->runs && runs > 1 && !measure->summary.count)
		TRY(notices_add(notices, NOTICE_NOT_COUNTED, NULL,
		                "%s: only %zu of the %zu runs of '%s' have it", measure->name, runs,
		                side->runs, side->label));
	if (finding->is_focus && finding->is_exact && side->path && runs == 1 &&
	    !measure->summary.count && fabs(finding->change.estimate) > SAME_COUNT)
		TRY(notices_add(notices, NOTICE_NOISE,
		                "compare --simulate --min-runs 2 --save keeps two",
		                "'%s' was saved with one run, and is assumed to repeat itself",
		                side->label));
	if (measure->coverage < 1)
		TRY(notices_add(
			notices, NOTICE_ESTIMATE, "name fewer events for exact counts",
			"%s: multiplexed: counted for as little as %.0f%% of a run of '%s', "
			"and scaled",
			measure->name, floor(measure->coverage * 100), side->label));
	if ((finding->is_focus || !strcmp(measure->name, WALL_TIME)) && runs >= FEWEST_FOR_OUTLIERS)
		TRY(outliers_count(measure->values.items, runs, measure->step, &outliers));
	if (!outliers || is_robust)
		return NULL;
	return notices_add(notices, NOTICE_NOISE, NULL,
	                   "%s: %zu outlier%s in %zu runs of '%s', not left out", measure->name,
	                   outliers, outliers > 1 ? "s" : "", runs, side->label);
}

static struct pmukit_error *check_finding(struct comparison *comparison,
                                          const struct measured_change *finding)
{
	const struct compare_side *baseline = comparison->sides.list.items;
	struct notices *notices = &comparison->notices;
	bool is_robust = comparison->options->is_robust;

	if (!sides_are_paired(baseline, finding->side) && !baseline->simulator)
		TRY(notices_add(notices, NOTICE_NOISE, NULL,
		                "the runs were not interleaved, so a change in the machine or its "
		                "load looks like a change in the command"));
	if (finding->reason)
		return notices_add(notices, NOTICE_NOT_COUNTED, NULL, "%s: %s", finding->name,
		                   finding->reason);
	if (finding->is_focus && finding->assumes_direction && comparison->options->is_gate)
		TRY(notices_add(notices, NOTICE_FALLBACK,
		                "give its definition a line 'better = higher' or 'better = lower'",
		                "%s: it does not say which way is better, and %s was assumed",
		                finding->name, finding->higher_is_better ? "higher" : "lower"));
	if (finding->is_focus && finding->varies)
		TRY(notices_add(notices, NOTICE_NOISE, NULL,
		                "%s: it differs from run to run even when simulated, so it is "
		                "judged statistically",
		                finding->name));
	if (finding->is_focus && isinf(finding->change.low) && isinf(finding->change.high))
		TRY(notices_add(notices, NOTICE_NOISE, NULL,
		                "%s: no interval: too few runs, or a baseline too near 0",
		                finding->name));

	struct outlook outlook = outlook_find(&comparison->judgement, finding, comparison->options,
	                                      comparison->rounds.round_seconds);

	TRY(outlook_describe(&outlook, finding, baseline, comparison->options, notices));
	TRY(check_measure(notices, finding, baseline, finding->baseline, is_robust));
	return check_measure(notices, finding, finding->side, finding->candidate, is_robust);
}

static struct pmukit_error *add_causes(struct comparison *comparison,
                                       const struct compare_side *side)
{
	const struct compare_options *options = comparison->options;
	const struct compare_side *baseline = comparison->sides.list.items;
	const struct measured_change *culprit =
		judgement_find_culprit(&comparison->judgement, side);
	struct notices *notices = &comparison->notices;

	TRY(vector_push(&comparison->causes, (struct causes){ .side = side }));

	struct causes *causes = vector_last(&comparison->causes);

	if (!options->wants_causes)
		return NULL;
	TRY(causes_find(causes, baseline, &comparison->judgement,
	                1 - options->confidence_percent / 100));
	if (causes->event && options->wants_stacks && (baseline->path || side->path))
		TRY(notices_add(notices, NOTICE_BROKEN_STACKS, "give both commands to see callers",
		                "saved runs have no stacks, so the flame graph is flat"));
	if (causes->event || (!culprit && !options->wants_stacks) ||
	    (!baseline->path && !side->path))
		return NULL;
	return notices_add(notices, NOTICE_HINT,
	                   side->simulator ? "give --save the gate's -e and -M"
	                                   : "give both commands, or use --simulate",
	                   "no causes are shown, since the saved runs have no counts by function");
}

struct pmukit_error *comparison_conclude(struct comparison *comparison)
{
	TRY(judge(&comparison->sides, comparison->options, &comparison->judgement));
	if (comparison->options->is_robust)
		TRY(notices_add(&comparison->notices, NOTICE_FILTER, NULL,
		                "--robust leaves out the highest and the lowest fifth, so a change "
		                "in only a few runs is not seen"));
	vector_for_each(side, &comparison->sides.list) {
		if (side->simulator)
			TRY(notices_add(&comparison->notices, NOTICE_ESTIMATE, NULL,
			                "the counts are simulated by %s, and leave out the kernel, "
			                "waiting, and contention between threads",
			                side->simulator));
		if (side->leaves_processes)
			TRY(notices_add(&comparison->notices, NOTICE_NOISE, NULL,
			                "'%s' leaves processes running: their later work is not "
			                "measured, and may slow other runs",
			                side->label));
		if (side->unread_line)
			TRY(notices_add(&comparison->notices, NOTICE_SKIPPED_DATA, NULL,
			                "%s:%zu: left out: it seems to hold a count, but is not as "
			                "stat prints it",
			                side->path, side->unread_line));
	}
	vector_for_each(finding, &comparison->judgement.findings)
		TRY(check_finding(comparison, finding));
	for (size_t i = 1; i < comparison->sides.list.count; i++)
		TRY(add_causes(comparison, &comparison->sides.list.items[i]));
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	vector_for_each(causes, &comparison->causes)
		causes_free(causes);
	vector_free(&comparison->causes);
	notices_free(&comparison->notices);
	judgement_free(&comparison->judgement);
	sides_free(&comparison->sides);
}
