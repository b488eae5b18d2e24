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

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	TRY(text_check(&text));
	vector_for_each(known, &comparison->warnings)
		if (!strcmp(*known, text_string(&text)))
			return NULL;

	const char *copy = arena_string(&comparison->judgement.arena, text_string(&text));

	TRY_ALLOC(copy);
	return vector_push(&comparison->warnings, copy);
}

static struct pmukit_error *check_measure(struct comparison *comparison,
                                          const struct finding *finding, const struct side *side,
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

struct pmukit_error *comparison_find_warnings(struct comparison *comparison)
{
	const struct side *baseline = comparison->sides.list.items;

	vector_for_each(side, &comparison->sides.list)
		if (side->unread_line)
			TRY(warn(comparison,
			         "%s:%zu: left out: it seems to hold a count, but is not as stat "
			         "prints it",
			         side->path, side->unread_line));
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
