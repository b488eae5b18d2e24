#include "check.h"

#include <linux/perf_event.h>
#include <math.h>
#include <pmukit/pmukit.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PAGES 2000
/* For the faults of stacks, the C library and a sanitizer. */
#define SLACK (PAGES / 2)

DEFINE_AUTO_POINTER(pmukit_counters_free, struct pmukit_counters)
DEFINE_AUTO_POINTER(pmukit_machine_free, struct pmukit_machine)

#define OPTIONS(...) \
	(&(struct pmukit_counters_options){ sizeof(struct pmukit_counters_options), __VA_ARGS__ })
#define COUNTERS(name, ...) \
	AUTO_POINTER(pmukit_counters_free) struct pmukit_counters *name = NULL; \
	assert_ok(pmukit_counters_open(OPTIONS(__VA_ARGS__), &name))

__attribute__((no_sanitize("address", "thread"))) static void *touch(void *unused)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory =
		mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap((void *)memory, PAGES * page);
	return unused;
}

static struct pmukit_count first_count(struct pmukit_counters *counters)
{
	struct pmukit_count count;

	assert_ok(pmukit_counters_read(counters, &count, 1));
	return count;
}

#define assert_touches(counters, times) \
	assert_in_range(first_count(counters).value, (times)*PAGES, (times)*PAGES + SLACK)

static void expect_error(const struct pmukit_counters_options *options, enum pmukit_cause cause,
                         const char *words)
{
	struct pmukit_counters *counters;
	struct pmukit_error *error = pmukit_counters_open(options, &counters);

	assert_non_null(error);
	assert_int_equal(pmukit_error_cause(error), cause);
	assert_non_null(strstr(pmukit_error_message(error), words));
	pmukit_error_free(error);
}

TEST(counts_add_up_while_started_until_a_reset)
{
	/* The second set takes the general way of reading. */
	static const char *const lists[] = { "page-faults,task-clock",
		                             "page-faults,duration_time" };

	array_for_each(events, lists) {
		COUNTERS(counters, .events = *events);

		touch(NULL);
		assert_int_equal(first_count(counters).status, PMUKIT_NEVER_RAN);
		assert_ok(pmukit_counters_start(counters));
		touch(NULL);
		assert_touches(counters, 1);
		assert_ok(pmukit_counters_stop(counters));
		touch(NULL);
		assert_ok(pmukit_counters_start(counters));
		touch(NULL);
		assert_touches(counters, 2);
		assert_ok(pmukit_counters_reset(counters));
		touch(NULL);
		assert_ok(pmukit_counters_stop(counters));
		assert_touches(counters, 1);

		struct pmukit_count counts[2];

		assert_ok(pmukit_counters_read(counters, counts, 2));
		assert_ok(pmukit_counters_evaluate(counters));
		for (size_t i = 0; i < 2; i++) {
			assert_int_equal(counts[i].status, PMUKIT_MEASURED);
			assert_true(counts[i].value > 0);
			assert_int_equal(pmukit_counters_event(counters, i)->count,
			                 counts[i].value);
		}
	}
}

TEST(values_have_units_metrics_and_reasons)
{
	COUNTERS(counters, "perf::PAGE-FAULTS:u,duration_time,user_time,task-clock",
	         "faults_per_second", .flags = PMUKIT_COUNTERS_ALLOW_MISSING);
	struct pmukit_count counts[5];

	assert_int_equal(pmukit_counters_event_count(counters), 4);
	assert_string_equal(pmukit_counters_event(counters, 0)->name, "perf::PAGE-FAULTS:u");
	assert_string_equal(pmukit_counters_event(counters, 3)->unit, "ns");
	assert_ok(pmukit_counters_start(counters));
	touch(NULL);
	assert_ok(pmukit_counters_stop(counters));
	assert_ok(pmukit_counters_evaluate(counters));
	assert_ok(pmukit_counters_read(counters, counts, 4));
	assert_int_equal(counts[2].status, PMUKIT_UNAVAILABLE);
	assert_true(isnan(pmukit_counters_event(counters, 2)->value));
	assert_non_null(pmukit_counters_event(counters, 2)->reason);

	const struct pmukit_value *rate = pmukit_counters_metric(counters, 0);

	assert_string_equal(rate->unit, "/s");
	assert_string_equal(pmukit_status_name(rate->status), "measured");
	assert_in_range(llround(rate->value * (double)counts[1].value / 1e9), PAGES, PAGES + SLACK);
	assert_null(pmukit_counters_metric(counters, 1));
	assert_null(pmukit_counters_event(counters, 4));

	struct pmukit_error *error = pmukit_counters_read(counters, counts, 5);

	assert_int_equal(pmukit_error_cause(error), PMUKIT_INVALID);
	pmukit_error_free(error);
}

TEST(bad_options_are_refused)
{
	expect_error(NULL, PMUKIT_INVALID, "name events");
	expect_error(OPTIONS(.events = "nonsense"), PMUKIT_NOT_FOUND, "nonsense");
	expect_error(OPTIONS(.events = "user_time"), PMUKIT_UNSUPPORTED, "cannot count user_time");
	expect_error(OPTIONS(.events = "cs:u"), PMUKIT_UNSUPPORTED, "only in the kernel");
	expect_error(OPTIONS("faults", .flags = 1 << 20), PMUKIT_UNSUPPORTED, "flag");
	expect_error(OPTIONS("faults", .pid = -1), PMUKIT_INVALID, "negative");
	expect_error(OPTIONS("faults", .pid = 1, .cpus = "0"), PMUKIT_INVALID, "not several");
	expect_error(OPTIONS("faults", .pid = INT32_MAX), PMUKIT_NOT_FOUND, "no process");
	expect_error(OPTIONS("faults", .cpus = "8000"), PMUKIT_NOT_FOUND, "not online");
	expect_error(OPTIONS("faults", .flags = PMUKIT_COUNTERS_START_ON_EXEC), PMUKIT_INVALID,
	             "needs a pid");
}

TEST(later_threads_are_counted_on_request)
{
	COUNTERS(alone, .events = "page-faults,task-clock");
	COUNTERS(family, "page-faults,task-clock", .flags = PMUKIT_COUNTERS_INHERIT);
	pthread_t thread;

	assert_ok(pmukit_counters_start(alone));
	assert_ok(pmukit_counters_start(family));
	for (int i = 0; i < 2; i++) {
		assert_int_equal(pthread_create(&thread, NULL, touch, NULL), 0);
		pthread_join(thread, NULL);
	}
	assert_touches(alone, 0);
	assert_touches(family, 2);
	/* The kernel's own reset would leave the counts of threads that have ended. */
	assert_ok(pmukit_counters_reset(family));
	assert_touches(family, 0);
}

/* The child touches its pages once it is told to, and may then run another program. */
static pid_t start_child(int *word, struct pmukit_counters *inherited, bool executes)
{
	int ends[2];
	char byte;

	assert_int_equal(pipe(ends), 0);

	pid_t child = fork();

	if (!child) {
		close(ends[1]);
		pmukit_counters_free(inherited);
		for (int i = read(ends[0], &byte, 1) == 1 ? 0 : 5; i < 5; i++)
			touch(NULL);
		if (executes)
			execlp("true", "true", NULL);
		_exit(0);
	}
	close(ends[0]);
	*word = ends[1];
	return child;
}

static void run_child(pid_t child, int word)
{
	int status;

	assert_int_equal(write(word, "", 1), 1);
	close(word);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

TEST(another_process_is_counted_at_once_or_from_its_exec)
{
	COUNTERS(own, .events = "page-faults");
	int word;
	pid_t child = start_child(&word, own, true);
	COUNTERS(whole, "page-faults", .pid = child);
	COUNTERS(thread, "page-faults", .tid = child);
	COUNTERS(program, "page-faults", .pid = child, .flags = PMUKIT_COUNTERS_START_ON_EXEC);

	assert_ok(pmukit_counters_start(whole));
	assert_ok(pmukit_counters_start(thread));
	run_child(child, word);
	assert_in_range(first_count(program).value, 10, PAGES);
	assert_in_range(first_count(whole).value - first_count(program).value, 5 * PAGES,
	                6 * PAGES);
	assert_true(first_count(thread).value >= 5 * PAGES);
}

TEST(cpus_and_cgroups_count_whatever_runs_there)
{
	cpu_set_t before, one;
	char cpu[16];

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(before), &before), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	snprintf(cpu, sizeof(cpu), "%d", sched_getcpu());

	const struct pmukit_counters_options *targets[] = {
		OPTIONS("page-faults,cpu-clock", .cpus = cpu),
		OPTIONS("page-faults,cpu-clock", .cpus = "all"),
		OPTIONS("page-faults,cpu-clock", .cgroup = "/"),
	};

	array_for_each(options, targets) {
		AUTO_POINTER(pmukit_counters_free) struct pmukit_counters *counters = NULL;
		struct pmukit_error *error = pmukit_counters_open(*options, &counters);

		/* Without the permission, or a cgroup file system. */
		if (error && (pmukit_error_cause(error) == PMUKIT_DENIED ||
		              strstr(pmukit_error_message(error), "no cgroup file system"))) {
			pmukit_error_free(error);
			skip();
		}
		assert_ok(error);
		assert_ok(pmukit_counters_start(counters));
		touch(NULL);
		assert_true(first_count(counters).value >= PAGES);
	}
	sched_setaffinity(0, sizeof(before), &before);
}

static struct pmukit_machine *open_model(const char *cpu)
{
	struct pmukit_machine_options options = { .size = sizeof(options), .cpu = cpu };
	struct pmukit_machine *machine;

	assert_ok(pmukit_machine_open(&options, &machine));
	return machine;
}

TEST(a_machine_lists_its_pmus)
{
	AUTO_POINTER(pmukit_machine_free) struct pmukit_machine *machine = open_model("power8");
	struct pmukit_pmus *pmus;

	assert_ok(pmukit_machine_pmus(machine, &pmus));

	const struct pmukit_pmu *core = pmukit_pmus_at(pmus, 0);

	assert_string_equal(core->name, "cpu");
	assert_true(core->is_core && core->counts_tasks && !core->is_present && !core->cpus);
	assert_int_equal(core->type, PERF_TYPE_RAW);
	assert_null(pmukit_pmus_at(pmus, 1000));
	pmukit_pmus_free(pmus);
}

TEST(a_plan_gives_attrs_with_the_pin_on_the_leader)
{
	AUTO_POINTER(pmukit_machine_free) struct pmukit_machine *machine = open_model("power8");
	struct perf_event_attr attrs[2];
	struct pmukit_plan *plan;

	assert_ok(pmukit_plan_create(machine, "{PM_MRK_GRP_CMPL:u,PM_CYC:D}", NULL, &plan));
	for (size_t i = 0; i < 2; i++)
		assert_ok(pmukit_plan_event_attr(plan, 0, i, &attrs[i], sizeof(attrs[i])));
	assert_int_equal(attrs[0].config, 0x40130);
	assert_true(attrs[0].exclude_kernel && attrs[0].pinned && !attrs[1].pinned);

	struct pmukit_error *error = pmukit_plan_event_attr(plan, 0, 2, attrs, sizeof(*attrs));

	assert_int_equal(pmukit_error_cause(error), PMUKIT_INVALID);
	pmukit_error_free(error);
	pmukit_plan_free(plan);
}

TEST(the_version_macros_agree)
{
	char version[32];

	snprintf(version, sizeof(version), "%d.%d.%d", PMUKIT_VERSION_NUMBER / 1000000,
	         PMUKIT_VERSION_NUMBER / 1000 % 1000, PMUKIT_VERSION_NUMBER % 1000);
	assert_string_equal(pmukit_version(), version);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_add_up_while_started_until_a_reset),
		cmocka_unit_test(values_have_units_metrics_and_reasons),
		cmocka_unit_test(bad_options_are_refused),
		cmocka_unit_test(later_threads_are_counted_on_request),
		cmocka_unit_test(another_process_is_counted_at_once_or_from_its_exec),
		cmocka_unit_test(cpus_and_cgroups_count_whatever_runs_there),
		cmocka_unit_test(a_machine_lists_its_pmus),
		cmocka_unit_test(a_plan_gives_attrs_with_the_pin_on_the_leader),
		cmocka_unit_test(the_version_macros_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
