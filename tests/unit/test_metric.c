/* Selection and evaluation, on synthetic counts. */
#include "check.h"

#include "base/file.h"
#include "base/scan.h"
#include "metric/metric.h"
#include "metric/operand.h"
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define NEVER_RAN (-1)

struct fixture {
	struct platform *platform;
	struct metric_options options;
	struct event_list events;
	struct metric_list list;
};

struct sample {
	const char *event;
	double count;
};

static char config[] = "/tmp/pmukit-metric-XXXXXX";
static char folder[64], file[96];

static void fixture_free(struct fixture *fixture)
{
	metric_list_free(&fixture->list);
	event_list_free(&fixture->events);
	platform_free(fixture->platform);
}

#define FIXTURE(name, cpu, text) AUTO(fixture_free) struct fixture name = open_fixture(cpu, text)

static struct fixture open_fixture(const char *cpu, const char *user_metrics)
{
	struct fixture fixture = { .options.smt = true };

	assert_ok(file_replace(file, user_metrics, strlen(user_metrics)));
	assert_ok(platform_open(&(struct platform_options){ .cpu = cpu }, &fixture.platform));
	return fixture;
}

static struct pmukit_error *choose(struct fixture *fixture, const char *names)
{
	return metric_select(&fixture->list, fixture->platform, &fixture->options, names,
	                     &fixture->events);
}

static struct metric_count read_sample(void *samples, const struct operand *operand)
{
	for (const struct sample *sample = samples; sample->event && operand->is_listed; sample++)
		if (name_equal(sample->event, operand->events->name))
			return (struct metric_count){ sample->count < 0 ? METRIC_NEVER_RAN
				                                        : METRIC_OK,
				                      sample->count, NULL };
	return (struct metric_count){ METRIC_UNAVAILABLE, 0, "no PMU" };
}

static struct metric_result evaluate(struct fixture *fixture, size_t index,
                                     const struct sample *samples)
{
	struct metric_result result;

	assert_true(index < fixture->list.metrics.count);
	metric_evaluate(&fixture->list.metrics.items[index], read_sample, (void *)samples, &result);
	return result;
}

#define EVALUATE(fixture, index, ...) \
	evaluate(fixture, index, (const struct sample[]){ __VA_ARGS__, { 0 } })

static void assert_value(struct metric_result result, double value)
{
	if (result.status != METRIC_OK || fabs(result.value - value) > 1e-9)
		fail_msg("%g (%s) is not %g", result.value, result.reason, value);
}

static void assert_reason(struct metric_result result, enum metric_status status,
                          const char *reason)
{
	assert_int_equal(result.status, status);
	assert_true(isnan(result.value));
	assert_string_equal(result.reason, reason);
}

TEST(operators_have_perfs_meaning)
{
	static const struct sample cases[] = {
		{ "1 + 2 * 3 - -cycles", 17 },
		{ "cycles - 4 - 3", 3 },
		{ "100 / cycles / 5", 2 },
		{ "cycles % 3.9", 1 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ cycles & 0", 1 },
		{ "2 & cycles > 9", 1 },
		{ "cycles < 5 + 6", 1 },
		{ "1 if cycles < 5 else 2 if cycles < 20 else 3", 2 },
		{ "min(cycles, 3) + max(cycles, .5e1)", 13 },
		{ "1 + d_ratio(5, cycles - 10)", 1 },
		{ "duration_time", 2.5 },
		{ "source_count(cycles)", 1 },
		{ "NO_SUCH if has_event(NO_SUCH) else #SMT_on + #core_wide", 1 },
		{ "strcmp_cpuid_str(0x004e....) + 2 * strcmp_cpuid_str(0x004.....)", 2 },
		{ "cpu@event\\=0x1e@k / cpu\\-cycles", 0.4 },
	};

	array_for_each(row, cases) {
		char text[128];

		snprintf(text, sizeof(text), "[m]\nformula = %s", row->event);

		FIXTURE(fixture, "power8", text);

		assert_ok(choose(&fixture, "m"));
		assert_value(EVALUATE(&fixture, 0, { "cycles", 10 }, { "cpu-cycles", 10 },
		                      { "cpu/event=0x1e/k", 4 }, { "duration_time", 2.5e9 }),
		             row->count);
	}
}

TEST(each_lack_of_a_number_has_its_own_reason)
{
	FIXTURE(fixture, "power8",
	        "[ratio]\nformula = d_ratio(instructions, 4 * cycles)\n"
	        "[gap]\nformula = 1 / (cycles - instructions)\n");

	assert_ok(choose(&fixture, "IPC, ratio,gap,ipc"));
	assert_int_equal(fixture.list.metrics.count, 3);
	for (size_t i = 0; i < 2; i++) {
		assert_value(EVALUATE(&fixture, i, { "instructions", 0 }, { "cycles", 2 }), 0);
		assert_reason(EVALUATE(&fixture, i, { "instructions", 3 }, { "cycles", NEVER_RAN }),
		              METRIC_NEVER_RAN, "cycles never ran");
		assert_reason(EVALUATE(&fixture, i, { "instructions", 3 }, { "cycles", 0 }),
		              METRIC_ZERO_DENOMINATOR, "the denominator is 0: cycles counted 0");
		assert_reason(EVALUATE(&fixture, i, { "cycles", 0 }), METRIC_UNAVAILABLE,
		              "instructions is unavailable: no PMU");
	}
	assert_reason(EVALUATE(&fixture, 2, { "instructions", 3 }, { "cycles", 3 }),
	              METRIC_ZERO_DENOMINATOR, "the denominator is 0: cycles - instructions");
}

TEST(identical_events_are_listed_once)
{
	FIXTURE(fixture, "broadwell", "");

	assert_ok(event_list_parse(&fixture.events, fixture.platform, "instructions:u,cpu-cycles"));
	assert_ok(choose(&fixture, "ipc,cpi"));
	assert_int_equal(fixture.events.events.count, 3);
	assert_int_equal(fixture.events.selector_count, 3);
	vector_for_each(metric, &fixture.list.metrics) {
		assert_int_equal(metric->event_count, 2);
		assert_memory_equal(metric->events, ((size_t[]){ 1, 2 }), 2 * sizeof(size_t));
	}
}

TEST(faults_are_errors_only_by_name)
{
	FIXTURE(fixture, "power8",
	        "[typo]\nformula = branches / cylces\ngroups = mine\n"
	        "[a]\nformula = b\n[b]\nformula = 1 + a\n");

	assert_fails(choose(&fixture, "typo"),
	             "metrics.txt:1: metric typo: unknown event 'cylces'");
	assert_fails(choose(&fixture, "a"), "a depends on itself, through b");
	assert_fails(choose(&fixture, "NoSuchMetric"), "unknown metric or group 'NoSuchMetric'");
	assert_fails(choose(&fixture, "portabel"), "did you mean portable");
	assert_ok(choose(&fixture, "Mine"));
	assert_int_equal(fixture.events.events.count, 0);
	assert_int_equal(EVALUATE(&fixture, 0, { "branches", 1 }).status, METRIC_UNAVAILABLE);
	assert_fails(choose(&fixture, "ipc,,cpi"), "a name is missing");
}

TEST(thresholds_use_only_what_is_counted)
{
	FIXTURE(fixture, "power8", "[m]\nformula = branches\nthreshold = m > 5 & ipc < 1\n");

	assert_ok(choose(&fixture, "m"));
	assert_int_equal(fixture.events.events.count, 1);
	assert_int_equal(EVALUATE(&fixture, 0, { "branches", 1 }).verdict, PMUKIT_THRESHOLD_UNDER);
	assert_int_equal(
		EVALUATE(&fixture, 0, { "branches", 9 }, { "cycles", 2 }, { "instructions", 1 })
			.verdict,
		PMUKIT_THRESHOLD_UNKNOWN);
	assert_ok(choose(&fixture, "cpi"));
	assert_int_equal(
		EVALUATE(&fixture, 0, { "branches", 9 }, { "cycles", 2 }, { "instructions", 1 })
			.verdict,
		PMUKIT_THRESHOLD_OVER);
}

TEST(power_adds_misses_to_the_loads_that_its_l3_served)
{
	FIXTURE(fixture, "power8", "");

	assert_ok(choose(&fixture, "llc_miss_rate"));
	assert_value(EVALUATE(&fixture, 0, { "LLC-loads", 10 }, { "LLC-load-misses", 30 }), 75);
}

static bool has_vendor_metrics(void)
{
	FIXTURE(fixture, "broadwell", "");
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = choose(&fixture, "TopdownL1");

	return !error;
}

static struct pmukit_error *choose_topdown(struct fixture *fixture, unsigned level)
{
	return metric_select_topdown(&fixture->list, fixture->platform, &fixture->options, level,
	                             &fixture->events);
}

TEST(topdown_trees_put_children_under_their_parents)
{
	static const struct sample sizes[] = { { "broadwell", 12 },
		                               { "amdzen4", 13 },
		                               { "neoverse-n2-v2", 4 } };

	if (!has_vendor_metrics())
		skip();
	array_for_each(row, sizes) {
		FIXTURE(fixture, row->event, "");
		size_t roots = 0;

		assert_ok(choose_topdown(&fixture, 2));
		assert_int_equal(fixture.list.metrics.count, (size_t)row->count);
		vector_for_each(metric, &fixture.list.metrics) {
			roots += metric->depth == 1;
			assert_true(roots > 0);
			assert_in_range(metric->depth, 1, 2);
		}
	}
}

TEST(a_cpu_without_topdown_says_so)
{
	FIXTURE(fixture, "power7", "");

	assert_fails(choose_topdown(&fixture, 1), "no topdown metrics are defined for power7");
}

TEST(vendor_metrics_follow_smt_and_scale)
{
	if (!has_vendor_metrics())
		skip();

	FIXTURE(alone, "broadwell", "");
	FIXTURE(shared, "broadwell", "");

	alone.options.smt = false;
	assert_ok(choose(&alone, "tma_retiring,tma_dram_bound"));
	assert_int_equal(alone.list.metrics.items[0].event_count, 2);

	struct metric_result result = EVALUATE(&alone, 0, { "UOPS_RETIRED.RETIRE_SLOTS", 300 },
	                                       { "CPU_CLK_UNHALTED.THREAD", 100 });

	assert_value(result, 75);
	assert_int_equal(result.verdict, PMUKIT_THRESHOLD_OVER);
	assert_ok(choose(&shared, "tma_retiring,tma_dram_bound"));
	assert_int_equal(shared.list.metrics.items[0].event_count, 4);
}

static int make_config(void **state __attribute__((unused)))
{
	if (!mkdtemp(config))
		return -1;
	snprintf(folder, sizeof(folder), "%s/pmukit", config);
	snprintf(file, sizeof(file), "%s/metrics.txt", folder);
	return mkdir(folder, 0700) || setenv("XDG_CONFIG_HOME", config, 1);
}

static int remove_config(void **state __attribute__((unused)))
{
	return unlink(file) || rmdir(folder) || rmdir(config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_have_perfs_meaning),
		cmocka_unit_test(each_lack_of_a_number_has_its_own_reason),
		cmocka_unit_test(identical_events_are_listed_once),
		cmocka_unit_test(faults_are_errors_only_by_name),
		cmocka_unit_test(thresholds_use_only_what_is_counted),
		cmocka_unit_test(power_adds_misses_to_the_loads_that_its_l3_served),
		cmocka_unit_test(topdown_trees_put_children_under_their_parents),
		cmocka_unit_test(a_cpu_without_topdown_says_so),
		cmocka_unit_test(vendor_metrics_follow_smt_and_scale),
	};

	return cmocka_run_group_tests(tests, make_config, remove_config);
}
