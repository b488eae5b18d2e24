#include "selftest/self_test.h"

#include "count/open.h"
#include "count/trial.h"
#include "selftest/meter.h"
#include <math.h>
#include <sched.h>

#define EXACTLY(number) (number), 0.99 * (number), 1.01 * (number)
/* Prefetchers and page walks miss too, and vendors differ in whether they count that. */
#define ONE_MISS "for each load of a flushed line", 1, 0.7, 2.5

static const struct self_test_check {
	const char *name, *event;
	double (*measure)(const struct meter *meter);
	enum loop_kind loop;
	const char *unit;
	double expected, least, most;
} checks[] = {
	{ "instructions", "instructions", meter_count, LOOP_PLAIN, "in each turn of a loop",
	  EXACTLY(STEP_INSTRUCTIONS) },
	{ "branches", "branches", meter_count, LOOP_PLAIN, "in each turn of a loop", EXACTLY(1) },
	{ "branch-misses", "branch-misses", meter_count, LOOP_RANDOM_BRANCH,
	  "for each random branch", 0.5, 0.35, 0.7 },
	{ "cache-misses", "cache-misses", meter_count, LOOP_COLD_LOADS, ONE_MISS },
	{ "L1-dcache-load-misses", "L1-dcache-load-misses", meter_count, LOOP_COLD_LOADS,
	  ONE_MISS },
	{ "samples", "instructions", meter_samples, LOOP_PLAIN, "in each period", 1, 0.9, 1.1 },
	/* Every interrupt is late. Beyond this, a profile blames other functions. */
	{ "skid", "instructions", meter_skid, LOOP_PLAIN, "instructions before the interrupt", 0, 0,
	  1000 },
#ifdef __x86_64__ /* Other drivers take a precise level and ignore it. */
	{ "precise", "branches:pp", meter_precision, LOOP_PLAIN, "of the samples on their branch",
	  1, 0.95, 1 },
#endif
};

struct self_tester {
	struct platform *platform;
	struct loops loops;
	cpu_set_t allowed;
	bool is_forbidden;
	struct self_test_results *results;
};

static void self_tester_free(struct self_tester *tester)
{
	if (CPU_COUNT(&tester->allowed))
		sched_setaffinity(0, sizeof(tester->allowed), &tester->allowed);
	loops_free(&tester->loops);
}

/* A hybrid CPU's event counts only on its own kind of core. */
static bool move_to_cores(const struct event *event)
{
	const struct cpu_list *cpus = event->source ? &event->source->pmu->cpus : NULL;
	cpu_set_t wanted;

	if (!cpus || !cpus->count)
		return true;
	CPU_ZERO(&wanted);
	for (size_t i = 0; i < cpus->count; i++)
		CPU_SET(cpus->items[i], &wanted);
	return !sched_setaffinity(0, sizeof(wanted), &wanted);
}

static double measure(struct self_tester *tester, const struct self_test_check *check,
                      const struct event *event, struct text *reason)
{
	struct machine *machine = platform_machine(tester->platform);

	if (tester->is_forbidden)
		text_add(reason, SECCOMP_KILLS);
	else if (!loop_exists(check->loop))
		text_add(reason, "pmukit has no such loop for this architecture");
	else if (!move_to_cores(event))
		text_printf(reason, "this process may not run on the CPUs of %s", event->pmu_name);
	else if (!event_explain_obstacle(event, machine, reason))
		return check->measure(
			&(struct meter){ machine, event, &tester->loops, check->loop, reason });
	return NAN;
}

static struct pmukit_error *run_check(struct self_tester *tester,
                                      const struct self_test_check *check,
                                      const struct event *event)
{
	struct arena *arena = machine_arena(platform_machine(tester->platform));
	AUTO_TEXT struct text reason = { 0 };
	struct self_test_result result = {
		check->name,     check->event,
		event->pmu_name, check->unit,
		check->expected, check->least,
		check->most,     .measured = measure(tester, check, event, &reason),
	};

	TRY(text_check(&reason));
	if (isnan(result.measured))
		TRY_ALLOC(result.reason = arena_string(arena, text_string(&reason)));
	else if (result.measured >= check->least && result.measured <= check->most)
		result.verdict = SELF_TEST_RIGHT;
	else
		result.verdict = SELF_TEST_WRONG;
	return vector_push(tester->results, result);
}

struct pmukit_error *self_test_run(struct platform *platform, struct self_test_results *results)
{
	AUTO(self_tester_free)
	struct self_tester tester = { platform, .is_forbidden = trial_is_killed_by_seccomp(),
		                      .results = results };

	sched_getaffinity(0, sizeof(tester.allowed), &tester.allowed);
	TRY(loops_create(&tester.loops));
	array_for_each(check, checks) {
		AUTO(event_list_free) struct event_list list = { 0 };

		TRY(event_list_parse(&list, platform, check->event));
		vector_for_each(event, &list.events)
			TRY(run_check(&tester, check, event));
	}
	return NULL;
}

enum self_test_verdict self_test_verdict(const struct self_test_results *results)
{
	enum self_test_verdict worst = SELF_TEST_UNTESTED;

	vector_for_each(result, results)
		worst = MAX(worst, result->verdict);
	return worst;
}
