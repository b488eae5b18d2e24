#include "check.h"
#include "stats/change.h"
#include "stats/outliers.h"
#include <math.h>
#include <stdio.h>

#define ALPHA 0.05
#define TRIALS 500
#define FIRST_LOOK 5
#define MOST_RUNS 150

typedef double noise(unsigned short *seed);

static double gaussian(unsigned short *seed)
{
	double radius = sqrt(-2 * log(1 - erand48(seed)));

	return radius * cos(2 * M_PI * erand48(seed));
}

static double normal(unsigned short *seed)
{
	return 100 + 3 * gaussian(seed);
}

static double skewed(unsigned short *seed)
{
	return 100 + 5 * exp(gaussian(seed));
}

/* Pareto, with no finite variance. */
static double heavy_tailed(unsigned short *seed)
{
	return 100 + pow(1 - erand48(seed), -1 / 1.2);
}

static double near_constant(unsigned short *seed)
{
	return 100 + (erand48(seed) < 0.1);
}

static double often_zero(unsigned short *seed)
{
	return floor(-3 * log(1 - erand48(seed)));
}

struct scenario {
	noise *draw;
	double change, threshold, step;
	bool paired, is_robust;
};

/* Stops at the first verdict, as the gate does. */
static enum change_verdict simulate_gate(const struct scenario *scenario, unsigned short *seed)
{
	double before[MOST_RUNS], after[MOST_RUNS];
	enum change_verdict verdict = CHANGE_UNDECIDED;

	for (size_t runs = 1, next_look = FIRST_LOOK;
	     runs <= MOST_RUNS && verdict == CHANGE_UNDECIDED; runs++) {
		before[runs - 1] = scenario->draw(seed);
		after[runs - 1] = scenario->draw(seed) * (1 + scenario->change);
		if (runs < next_look)
			continue;
		next_look = runs + runs / 16;

		struct change change = change_estimate(
			(struct observations){ .count = runs, .values = before },
			(struct observations){ .count = runs, .values = after },
			(struct change_method){ ALPHA, scenario->paired, scenario->step,
		                                scenario->is_robust });

		verdict = change_judge(&change, scenario->threshold, false);
	}
	return verdict;
}

static int count_verdicts(struct scenario scenario, enum change_verdict wanted)
{
	unsigned short seed[3] = { 1, 2, 3 };
	int count = 0;

	for (int i = 0; i < TRIALS; i++)
		count += simulate_gate(&scenario, seed) == wanted;
	return count;
}

TEST(wrong_verdicts_at_the_threshold_stay_below_the_stated_rate)
{
	static const struct scenario scenarios[] = {
		{ normal, 0.02, 0.02, 0, true, false },
		{ normal, 0.02, 0.02, 0, false, false },
		{ skewed, 0.02, 0.02, 0, true, false },
		{ skewed, 0.02, 0.02, 0, false, false },
		{ heavy_tailed, 0.02, 0.02, 0, true, false },
		{ near_constant, 0, 0, 1, true, false },
		{ often_zero, 0.5, 0.5, 1, true, false },
		{ normal, 0.02, 0.02, 0, true, true },
		{ skewed, 0.02, 0.02, 0, true, true },
		{ heavy_tailed, 0.02, 0.02, 0, true, true },
	};

	/* False alarms and false passes together. */
	array_for_each(scenario, scenarios) {
		int wrong = TRIALS - count_verdicts(*scenario, CHANGE_UNDECIDED);

		printf("scenario %d: %d wrong in %d\n", (int)(scenario - scenarios), wrong, TRIALS);
		assert_in_range(wrong, 0, (int)(ALPHA * TRIALS));
	}
}

TEST(real_changes_are_decided)
{
	assert_in_range(count_verdicts((struct scenario){ normal, 0.05, 0.02, 0, true, false },
	                               CHANGE_SHOWN),
	                TRIALS * 95 / 100, TRIALS);
	assert_in_range(count_verdicts((struct scenario){ heavy_tailed, 0, 0.1, 0, true, false },
	                               CHANGE_RULED_OUT),
	                TRIALS * 95 / 100, TRIALS);
}

TEST(trimming_decides_what_heavy_tails_leave_open)
{
	struct scenario plain = { heavy_tailed, 0, 0.005, 0, true, false }, robust = plain;

	robust.is_robust = true;
	assert_in_range(count_verdicts(plain, CHANGE_RULED_OUT), 0, TRIALS / 10);
	assert_in_range(count_verdicts(robust, CHANGE_RULED_OUT), TRIALS / 3, TRIALS);
}

TEST(students_values_are_those_of_the_tables)
{
	static const double known[][2] = {
		{ 2, 12.706 }, { 3, 4.303 }, { 8, 2.365 }, { 31, 2.042 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		assert_true(fabs(student_critical_value((size_t)known[i][0], ALPHA) - known[i][1]) <
		            1e-3);
}

TEST(the_critical_value_is_where_the_martingale_reaches_its_bound)
{
	double t = sequential_critical_value(20, ALPHA);
	double ratio = sqrt(0.5 / 20.5) * pow(1 - 20 / 20.5 * t * t / (19 + t * t), -10);

	assert_true(fabs(ratio - 1 / ALPHA) < 1e-9);
	assert_true(isinf(sequential_critical_value(3, ALPHA)));
}

static struct change constant_change(double from, double to, size_t count)
{
	double before[10], after[10];

	for (size_t i = 0; i < count; i++) {
		before[i] = from;
		after[i] = to;
	}
	return change_estimate((struct observations){ .count = count, .values = before },
	                       (struct observations){ .count = count, .values = after },
	                       (struct change_method){ ALPHA, true, 1, false });
}

TEST(constant_counts_keep_a_margin)
{
	struct change change = constant_change(1000, 1030, 10);

	assert_true(change.low > 0.029 && change.low < 0.0299 && change.high > 0.0301);
	assert_int_equal(change_judge(&change, 0.02, false), CHANGE_SHOWN);
	assert_int_equal(change_judge(&change, 0.02, true), CHANGE_RULED_OUT);
	change = constant_change(1000, 2000, 1);
	assert_int_equal(change_judge(&change, 0.02, false), CHANGE_UNDECIDED);
}

TEST(a_zero_baseline_gets_a_verdict)
{
	struct change change = constant_change(0, 5, 10);

	assert_true(isinf(change.estimate));
	assert_int_equal(change_judge(&change, 0.5, false), CHANGE_SHOWN);
	change = constant_change(0, 0, 10);
	assert_int_equal(change_judge(&change, 0, false), CHANGE_RULED_OUT);
	change = constant_change(0, 0, 1);
	assert_int_equal(change_judge(&change, 0, false), CHANGE_UNDECIDED);
}

TEST(only_far_values_are_outliers)
{
	static const double values[] = { 100, 100, 101, 100, 100, 105, 300 };
	size_t outliers;

	assert_ok(outliers_count(values, ARRAY_SIZE(values), 0, &outliers));
	assert_int_equal(outliers, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wrong_verdicts_at_the_threshold_stay_below_the_stated_rate),
		cmocka_unit_test(real_changes_are_decided),
		cmocka_unit_test(the_critical_value_is_where_the_martingale_reaches_its_bound),
		cmocka_unit_test(trimming_decides_what_heavy_tails_leave_open),
		cmocka_unit_test(students_values_are_those_of_the_tables),
		cmocka_unit_test(constant_counts_keep_a_margin),
		cmocka_unit_test(a_zero_baseline_gets_a_verdict),
		cmocka_unit_test(only_far_values_are_outliers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
