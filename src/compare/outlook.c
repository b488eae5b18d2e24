#include "compare/outlook.h"

#include "base/text.h"
#include <math.h>

/* Another measure is worth naming if its interval is at most this part as wide. */
#define STEADIER_SHARE 0.67

static size_t runs_of(const struct measured_change *finding)
{
	return MIN(measure_observations(finding->baseline).count,
	           measure_observations(finding->candidate).count);
}

/* Ratios are symmetric in their logarithms. */
static double position_of(const struct change *change, double fraction)
{
	return change->is_geometric ? log1p(fraction) : fraction;
}

static double margin_of(const struct change *change)
{
	return (position_of(change, change->high) - position_of(change, change->low)) / 2;
}

/* Page faults and memory are steady too, but say little of speed. */
static bool stands_for_time(const char *name)
{
	static const char *const names[] = { "instructions", "cycles", "task-clock" };

	array_for_each(known, names)
		if (strcspn(name, ":") == strlen(*known) && !strncmp(name, *known, strlen(*known)))
			return true;
	return false;
}

static const struct measured_change *find_steadier(const struct judgement *judgement,
                                                   const struct measured_change *finding)
{
	const struct measured_change *best = NULL;
	double least = STEADIER_SHARE * margin_of(&finding->change);

	if (strcmp(finding->name, WALL_TIME) != 0 && !stands_for_time(finding->name))
		return NULL;
	vector_for_each(other, &judgement->findings) {
		if (other->side != finding->side || other->reason ||
		    !stands_for_time(other->name) || !(margin_of(&other->change) < least))
			continue;
		best = other;
		least = margin_of(&other->change);
	}
	return best;
}

/* To two digits, which is more than the forecast deserves. */
static double round_up_roughly(double number)
{
	double unit = pow(10, fmax(floor(log10(number)) - 1, 0));

	return isfinite(number) ? ceil(number / unit) * unit : number;
}

struct outlook outlook_find(const struct judgement *judgement,
                            const struct measured_change *finding,
                            const struct compare_options *options, double round_seconds)
{
	const struct change *change = &finding->change;
	struct outlook outlook = { NAN, NAN, NAN, change->low <= 0 && change->high >= 0, NULL };
	double worse = finding->higher_is_better ? -1 : 1, margin = margin_of(change);
	double threshold = position_of(change, worse * options->threshold_percent / 100);
	double truth = outlook.assumes_no_change ? 0 : position_of(change, change->estimate);

	if (!options->is_gate || !finding->is_focus || finding->reason ||
	    finding->verdict != CHANGE_UNDECIDED || !isfinite(margin))
		return outlook;

	double shown = threshold + worse * margin;

	outlook.detectable = fabs(change->is_geometric ? expm1(shown) : shown);
	outlook.runs = round_up_roughly(runs_for_margin(
		runs_of(finding), fabs(threshold - truth) / margin, judgement->alpha));
	outlook.seconds = round_seconds ? outlook.runs * round_seconds : NAN;
	outlook.steadier = find_steadier(judgement, finding);
	return outlook;
}

static void add_duration(struct text *text, double seconds)
{
	if (seconds < 100)
		text_printf(text, "%.0f s", ceil(seconds));
	else if (seconds < 6000)
		text_printf(text, "%.0f minutes", seconds / 60);
	else
		text_printf(text, "%.0f hours", seconds / 3600);
}

static void add_forecast(struct text *text, const struct outlook *outlook)
{
	text_add(text, outlook->assumes_no_change ? "if nothing changed, a pass"
	                                          : "if the change is as estimated, a verdict");
	if (!(outlook->runs <= MOST_RUNS)) {
		text_printf(text, " is out of reach of even %d runs", MOST_RUNS);
		return;
	}
	text_printf(text, " takes about %.0f runs", outlook->runs);
	if (isnan(outlook->seconds))
		return;
	text_add(text, ", or ");
	add_duration(text, outlook->seconds);
}

static void add_advice(struct text *text, const struct outlook *outlook,
                       const struct compare_side *baseline, const struct compare_options *options)
{
	if (baseline->simulator) {
		text_add(text, "fix the command's random seeds, or leave out what varies with "
		               "--regions");
		return;
	}
	if (outlook->steadier)
		text_printf(text, "-e %s is steadier here, within %.2g%%; ",
		            outlook->steadier->name, 100 * margin_of(&outlook->steadier->change));
	if (!options->pin || !options->is_robust)
		text_printf(text, "%s can cut the noise; ",
		            options->pin         ? "--robust"
		            : options->is_robust ? "--pin"
		                                 : "--pin and --robust");
	text_add(text, "--simulate counts instructions with no noise");
}

struct pmukit_error *outlook_describe(const struct outlook *outlook,
                                      const struct measured_change *finding,
                                      const struct compare_side *baseline,
                                      const struct compare_options *options,
                                      struct notices *notices)
{
	AUTO_TEXT struct text forecast = { 0 };
	AUTO_TEXT struct text advice = { 0 };

	if (isnan(outlook->detectable))
		return NULL;
	add_forecast(&forecast, outlook);
	if (baseline->path)
		text_add(&forecast, ", and the saved runs must be as many");
	add_advice(&advice, outlook, baseline, options);
	TRY(text_check(&forecast) ?: text_check(&advice));
	TRY(notices_add(notices, NOTICE_NOISE, NULL,
	                "%s: in %zu runs, this machine can detect a regression of about %.3g%%; %s",
	                finding->name, runs_of(finding), 100 * outlook->detectable, forecast.data));
	return notices_add(notices, NOTICE_HINT, NULL, "%s: %s", finding->name, advice.data);
}
