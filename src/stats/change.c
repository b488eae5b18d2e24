#include "stats/change.h"

#include <math.h>
#include <stdlib.h>

/* Of the normal mixture over effect sizes. This one suits ten to some hundreds of runs. */
#define MIXTURE_PRECISION 0.5
#define TRIMMED_PART 5
#define MOST_RUNS_FORECAST 1e12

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

/* The chance that |t| is less than sqrt(freedom) * tan(angle), which is a finite series. */
static double student_coverage(size_t freedom, double angle)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical_value(size_t count, double alpha)
{
	double low = 0, high = M_PI_2;

	if (count < 2)
		return INFINITY;
	for (int i = 0; i < 50; i++) {
		double middle = (low + high) / 2;

		*(student_coverage(count - 1, middle) < 1 - alpha ? &low : &high) = middle;
	}
	return sqrt((double)count - 1) * tan(high);
}

double runs_for_margin(size_t count, double share, double alpha)
{
	double wanted = share * sequential_critical_value(count, alpha) / sqrt((double)count);

	for (size_t runs = count + 1; (double)runs < MOST_RUNS_FORECAST; runs += 1 + runs / 50)
		if (sequential_critical_value(runs, alpha) / sqrt((double)runs) <= wanted)
			return (double)runs;
	return INFINITY;
}

static bool is_positive(struct observations sample)
{
	for (size_t i = 0; sample.values && i < sample.count; i++)
		if (sample.values[i] <= 0)
			return false;
	return sample.values != NULL;
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double value_at(struct observations sample, const double *subtracted, size_t index,
                       bool logarithms)
{
	double value = logarithms ? log(sample.values[index]) : sample.values[index];

	return !subtracted ? value
	                   : value - (logarithms ? log(subtracted[index]) : subtracted[index]);
}

static struct mean plain_mean(struct observations sample, const double *subtracted, bool logarithms)
{
	double mean = 0, squares = 0, n = (double)sample.count;

	for (size_t i = 0; i < sample.count; i++) {
		double value = value_at(sample, subtracted, i, logarithms);
		double distance = value - mean;

		mean += distance / (double)(i + 1);
		squares += distance * (value - mean);
	}
	return (struct mean){ mean, sample.count > 1 ? squares / (n - 1) / n : 0 };
}

static size_t count_kept(size_t count, bool is_robust)
{
	return is_robust ? count - 2 * (count / TRIMMED_PART) : count;
}

/* Tukey and McLaughlin's: its variance is that of the values with each tail moved in to its cut. */
static struct mean trimmed_mean(double *values, size_t count)
{
	size_t kept = count_kept(count, true), cut = (count - kept) / 2;

	qsort(values, count, sizeof(*values), compare_values);
	for (size_t i = 0; i < cut; i++) {
		values[i] = values[cut];
		values[count - 1 - i] = values[count - 1 - cut];
	}

	struct mean middle =
		plain_mean((struct observations){ kept, .values = values + cut }, NULL, false);
	struct mean all = plain_mean((struct observations){ count, .values = values }, NULL, false);

	return (struct mean){ middle.value, all.variance * (double)count * (double)(count - 1) /
		                                    ((double)kept * (double)(kept - 1)) };
}

/* Of the sample's values, less those of `subtracted` unless that is NULL. */
static struct mean mean_of(struct observations sample, const double *subtracted, bool logarithms,
                           bool is_robust)
{
	if (!sample.values)
		return (struct mean){ sample.mean, sample.standard_error * sample.standard_error };

	/* With no memory, the interval is only wider. */
	AUTO_FREE double *values = count_kept(sample.count, is_robust) < sample.count
	                                   ? calloc(sample.count, sizeof(*values))
	                                   : NULL;

	if (!values)
		return plain_mean(sample, subtracted, logarithms);
	for (size_t i = 0; i < sample.count; i++)
		values[i] = value_at(sample, subtracted, i, logarithms);
	return trimmed_mean(values, sample.count);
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
	struct mean before = mean_of(baseline, NULL, geometric, method.is_robust);
	struct mean after = mean_of(candidate, NULL, geometric, method.is_robust);
	struct mean difference = { after.value - before.value, before.variance + after.variance };
	struct change change = { .is_geometric = geometric,
		                 .baseline = geometric ? exp(before.value) : before.value,
		                 .candidate = geometric ? exp(after.value) : after.value };
	/* For unpaired samples the smaller count errs on the safe side. */
	size_t count = count_kept(MIN(baseline.count, candidate.count), method.is_robust);

	if (method.paired && baseline.values && candidate.values &&
	    baseline.count == candidate.count)
		difference = mean_of(candidate, baseline.values, geometric, method.is_robust);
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
