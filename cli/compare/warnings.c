/* What a reader should know before trusting the numbers. */
#include "base/text.h"
#include "compare/print.h"
#include "stats/outliers.h"
#include <math.h>
#include <string.h>

#define FEWEST_FOR_OUTLIERS 5

PRINTF_LIKE(2, 3)
static struct pmukit_error *warn(struct comparison *comparison, const char *format, ...)
{
	AUTO_TEXT struct text text = { 0 };
	va_list arguments;
	uint32_t id;

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	return text_check(&text) ?: intern_add(&comparison->warnings, text.data, text.length, &id);
}

static struct pmukit_error *check_measure(struct comparison *comparison,
                                          const struct measured_change *finding,
                                          const struct compare_side *side,
                                          const struct measure *measure)
{
	size_t outliers = 0;

	if (measure->note)
		TRY(warn(comparison, "%s: %s", measure->name, measure->note));
	if (measure->values.count < side->runs && !measure->summary.count && side->runs > 1 &&
	    measure->values.count > 1)
		TRY(warn(comparison, "%s: only %zu of the %zu runs of '%s' have it", measure->name,
		         measure->values.count, side->runs, side->label));
	if (measure->coverage < 1)
		TRY(warn(comparison,
		         "%s: multiplexed: counted for as little as %.0f%% of a run of '%s', and "
		         "scaled; name fewer events for exact counts",
		         measure->name, floor(measure->coverage * 100), side->label));
	if ((finding->is_focus || !strcmp(measure->name, WALL_TIME)) &&
	    measure->values.count >= FEWEST_FOR_OUTLIERS)
		TRY(outliers_count(measure->values.items, measure->values.count, measure->step,
		                   &outliers));
	return outliers ? warn(comparison, "%s: %zu outlier%s in %zu runs of '%s', not left out",
	                       measure->name, outliers, outliers > 1 ? "s" : "",
	                       measure->values.count, side->label)
	                : NULL;
}

static struct pmukit_error *find_warnings(struct comparison *comparison)
{
	const struct compare_side *baseline = comparison->sides.list.items;

	vector_for_each(side, &comparison->sides.list) {
		if (side->leaves_processes)
			TRY(warn(comparison,
			         "'%s' leaves processes running: their later work is not measured, "
			         "and may slow other runs",
			         side->label));
		if (side->unread_line)
			TRY(warn(comparison,
			         "%s:%zu: left out: it seems to hold a count, but is not as stat "
			         "prints it",
			         side->path, side->unread_line));
	}
	vector_for_each(finding, &comparison->judgement.findings) {
		if (!sides_are_paired(baseline, finding->side))
			TRY(warn(comparison,
			         "the runs were not interleaved, so a change in the machine "
			         "or its load looks like a change in the command"));
		if (finding->reason) {
			TRY(warn(comparison, "%s: %s", finding->name, finding->reason));
			continue;
		}
		if (finding->is_focus && isinf(finding->change.low) && isinf(finding->change.high))
			TRY(warn(comparison,
			         "%s: no interval: too few runs, or a baseline too near 0",
			         finding->name));
		TRY(check_measure(comparison, finding, baseline, finding->baseline));
		TRY(check_measure(comparison, finding, finding->side, finding->candidate));
	}
	return NULL;
}

struct pmukit_error *comparison_conclude(struct comparison *comparison)
{
	TRY(judge(&comparison->sides, comparison->settings, &comparison->judgement));
	return find_warnings(comparison);
}

void comparison_free(struct comparison *comparison)
{
	intern_table_free(&comparison->warnings);
	judgement_free(&comparison->judgement);
	sides_free(&comparison->sides);
}
