#include "stats/change.h"

#include <math.h>

/* Of the normal mixture over effect sizes. This one suits ten to some hundreds of runs. */
#define MIXTURE_PRECISION 0.5

/* A mean, and the square of its standard error. */
struct mean {
	double value, variance;
};

/*
 * With n values, precision c and Student's statistic t, the scale-invariant likelihood ratio is
 *
 *	sqrt(c / (n + c)) * (1 - n / (n + c) * t^2 / (n - 1 + t^2)) ^ (-n / 2).
 *
 * It is a martingale, so by Ville's inequality it ever reaches 1 / alpha with a chance of at most
 * alpha. This solves for the t at which it does.
 */
double sequential_critical_value(size_t count, double alpha)
{
	if (count < 2)
		return INFINITY;

	double n = (double)count, total = n + MIXTURE_PRECISION;
	double share = -expm1(log(alpha * alpha * MIXTURE_PRECISION / total) / n) * total / n;

	return share < 1 ? sqrt((n - 1) * share / (1 - share)) : INFINITY;
}

static bool is_positive(struct observations sample)
{
	for (size_t i = 0; sample.values && i < sample.count; i++)
		if (sample.values[i] <= 0)
			return false;
	return sample.values != NULL;
}

/* Of the sample's values, less those of `subtracted` unless that is NULL. */
static struct mean mean_of(struct observations sample, const double *subtracted, bool logarithms)
{
	double mean = 0, squares = 0, n = (double)sample.count;

	if (!sample.values)
		return (struct mean){ sample.mean, sample.standard_error * sample.standard_error };
	for (size_t i = 0; i < sample.count; i++) {
		double value = logarithms ? log(sample.values[i]) : sample.values[i];

		if (subtracted)
			value -= logarithms ? log(subtracted[i]) : subtracted[i];

		double distance = value - mean;

		mean += distance / (double)(i + 1);
		squares += distance * (value - mean);
	}
	return (struct mean){ mean, sample.count > 1 ? squares / (n - 1) / n : 0 };
}

/* Equal counts so far do not prove that there is no spread, so allow for one that is a step off. */
static double margin_of(struct mean mean, size_t count, double step, double alpha)
{
	double critical = sequential_critical_value(count, alpha);

	return isinf(critical) ? critical
	                       : critical * hypot(sqrt(mean.variance), step / (double)count);
}

static double fraction_of(double part, double whole)
{
	if (part == 0)
		return 0;
	return whole > 0 ? part / whole : copysign(INFINITY, part);
}

/* Bounds the difference and the baseline with half of alpha each, and divides their ends. */
static void bound_arithmetic(struct change *change, struct mean baseline, struct mean difference,
                             size_t count, struct change_method method)
{
	bool all_zero = baseline.value == 0 && baseline.variance == 0 && difference.value == 0 &&
	                difference.variance == 0;
	double margin = margin_of(difference, count, all_zero ? 0 : method.step, method.alpha / 2);
	double doubt = margin_of(baseline, count, method.step, method.alpha / 2);
	double low = difference.value - margin, high = difference.value + margin;
	double size = fabs(baseline.value);

	change->estimate = fraction_of(difference.value, size);
	change->low = fraction_of(low, low > 0 ? size + doubt : size - doubt);
	change->high = fraction_of(high, high < 0 ? size + doubt : size - doubt);
}

struct change change_estimate(struct observations baseline, struct observations candidate,
                              struct change_method method)
{
	bool geometric = is_positive(baseline) && is_positive(candidate);
	struct mean before = mean_of(baseline, NULL, geometric);
	struct mean after = mean_of(candidate, NULL, geometric);
	struct mean difference = { after.value - before.value, before.variance + after.variance };
	struct change change = { .is_geometric = geometric,
		                 .baseline = geometric ? exp(before.value) : before.value,
		                 .candidate = geometric ? exp(after.value) : after.value };
	/* For unpaired samples the smaller count errs on the safe side. */
	size_t count = MIN(baseline.count, candidate.count);

	if (method.paired && baseline.values && candidate.values &&
	    baseline.count == candidate.count)
		difference = mean_of(candidate, baseline.values, geometric);
	if (!geometric) {
		bound_arithmetic(&change, before, difference, count, method);
		return change;
	}

	double step = method.step / MIN(change.baseline, change.candidate);
	double margin = margin_of(difference, count, step, method.alpha);

	change.estimate = expm1(difference.value);
	change.low = isinf(margin) ? -INFINITY : expm1(difference.value - margin);
	change.high = expm1(difference.value + margin);
	return change;
}

enum change_verdict change_judge(const struct change *change, double threshold,
                                 bool higher_is_better)
{
	double least = higher_is_better ? -change->high : change->low;
	double most = higher_is_better ? -change->low : change->high;

	if (least > threshold)
		return CHANGE_SHOWN;
	return most <= threshold ? CHANGE_RULED_OUT : CHANGE_UNDECIDED;
}
