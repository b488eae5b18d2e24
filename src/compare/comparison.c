#include "compare/comparison.h"

#include "stats/outliers.h"
#include <math.h>
#include <string.h>

#define FEWEST_FOR_OUTLIERS 5

static struct pmukit_error *check_measure(struct notices *notices,
                                          const struct measured_change *finding,
                                          const struct compare_side *side,
                                          const struct measure *measure)
{
	size_t runs = measure->values.count, outliers = 0;

	if (measure->note)
		TRY(notices_add(notices, NOTICE_ESTIMATE, NULL, "%s: %s", measure->name,
		                measure->note));
	if (runs < side->runs && runs > 1 && !measure->summary.count)
		TRY(notices_add(notices, NOTICE_NOT_COUNTED, NULL,
		                "%s: only %zu of the %zu runs of '%s' have it", measure->name, runs,
		                side->runs, side->label));
	if (measure->coverage < 1)
		TRY(notices_add(
			notices, NOTICE_ESTIMATE, "name fewer events for exact counts",
			"%s: multiplexed: counted for as little as %.0f%% of a run of '%s', "
			"and scaled",
			measure->name, floor(measure->coverage * 100), side->label));
	if ((finding->is_focus || !strcmp(measure->name, WALL_TIME)) && runs >= FEWEST_FOR_OUTLIERS)
		TRY(outliers_count(measure->values.items, runs, measure->step, &outliers));
	if (!outliers)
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
	if (finding->is_focus && baseline->simulator && !finding->is_exact &&
	    finding->side->runs > 1)
		TRY(notices_add(notices, NOTICE_NOISE, NULL,
		                "%s: it differs from run to run even when simulated, so it is "
		                "judged statistically",
		                finding->name));
	if (finding->is_focus && isinf(finding->change.low) && isinf(finding->change.high))
		TRY(notices_add(notices, NOTICE_NOISE, NULL,
		                "%s: no interval: too few runs, or a baseline too near 0",
		                finding->name));
	TRY(check_measure(notices, finding, baseline, finding->baseline));
	return check_measure(notices, finding, finding->side, finding->candidate);
}

struct pmukit_error *comparison_conclude(struct comparison *comparison)
{
	TRY(judge(&comparison->sides, comparison->options, &comparison->judgement));
	vector_for_each(side, &comparison->sides.list) {
		if (side->simulator)
			TRY(notices_add(&comparison->notices, NOTICE_ESTIMATE, NULL,
			                "the counts are simulated by %s, and leave out the kernel, "
			                "waiting, and contention between threads",
			                side->simulator));
		if (side > comparison->sides.list.items)
			TRY(causes_find(comparison->sides.list.items, side, &comparison->causes));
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
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	vector_free(&comparison->causes);
	notices_free(&comparison->notices);
	judgement_free(&comparison->judgement);
	sides_free(&comparison->sides);
}
