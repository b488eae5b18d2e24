#include "check.h"
#include <linux/perf_event.h>
#include <pmukit/pmukit.h>

static struct pmukit_machine *open_model(const char *cpu)
{
	struct pmukit_machine_options options = { .size = sizeof(options), .cpu = cpu };
	struct pmukit_machine *machine;

	assert_ok(pmukit_machine_open(&options, &machine));
	return machine;
}

TEST(names_become_attrs)
{
	struct pmukit_machine *machine = open_model("power8");
	struct pmukit_events *events;
	struct perf_event_attr attr;

	assert_string_equal(pmukit_machine_name(machine), "power8");
	assert_ok(pmukit_events_parse(machine, "{cycles,PM_MRK_GRP_CMPL}:u", &events));
	assert_int_equal(pmukit_events_count(events), 2);
	assert_int_equal(pmukit_events_leader(events, 1), 0);
	assert_string_equal(pmukit_events_name(events, 1), "PM_MRK_GRP_CMPL");
	assert_string_equal(pmukit_events_pmu(events, 1), "cpu");
	assert_ok(pmukit_events_attr(events, 1, &attr, sizeof(attr)));
	assert_int_equal(attr.type, PERF_TYPE_RAW);
	assert_int_equal(attr.config, 0x40130);
	assert_true(attr.exclude_kernel);
	pmukit_events_free(events);
	pmukit_machine_free(machine);
}

TEST(an_attr_that_would_be_wrong_is_refused)
{
	struct pmukit_machine *machine = open_model("zec12");
	struct pmukit_events *events;
	struct perf_event_attr attr;

	assert_ok(pmukit_events_parse(machine, "aes_cycles,duration_time,branches", &events));
	assert_fails(pmukit_events_attr(events, 0, &attr, sizeof(attr)), "type at boot");
	assert_fails(pmukit_events_attr(events, 1, &attr, sizeof(attr)), "not a kernel event");
	assert_fails(pmukit_events_attr(events, 2, &attr, sizeof(attr)), "branches has no attr");
	pmukit_events_free(events);
	pmukit_machine_free(machine);
}

TEST(options_can_grow)
{
	struct {
		struct pmukit_machine_options known;
		long added;
	} newer = { .known = { .size = sizeof(newer), .cpu = "power7" } };
	struct pmukit_machine *machine;

	assert_ok(pmukit_machine_open(&newer.known, &machine));
	pmukit_machine_free(machine);
	newer.added = 1;
	assert_fails(pmukit_machine_open(&newer.known, &machine), "does not have");
	newer.known.size = 0;
	assert_fails(pmukit_machine_open(&newer.known, &machine), "sizeof");
}

static bool lists(struct pmukit_catalog *catalog, const char *name)
{
	size_t i = 0;

	while (pmukit_catalog_entry_at(catalog, i) &&
	       strcmp(pmukit_catalog_entry_at(catalog, i)->name, name) != 0)
		i++;

	bool found = pmukit_catalog_entry_at(catalog, i);

	pmukit_catalog_free(catalog);
	return found;
}

TEST(the_catalog_lists_metrics_and_cpus)
{
	struct pmukit_machine *machine = open_model("power7");
	struct pmukit_catalog *catalog;

	assert_ok(pmukit_catalog_metrics(machine, &catalog));
	assert_true(lists(catalog, "ipc"));
	assert_ok(pmukit_catalog_cpus(machine, &catalog));
	assert_true(lists(catalog, "broadwell"));
	pmukit_machine_free(machine);
}

TEST(a_plan_follows_its_options)
{
	struct pmukit_machine *machine = open_model("broadwell");
	struct pmukit_plan_options options = { .size = sizeof(options) };
	struct pmukit_plan *plan;

	for (options.smt = PMUKIT_OFF; options.smt <= PMUKIT_ON; options.smt++) {
		assert_ok(pmukit_plan_create(machine, "r10e,r20e,r30e,r40e,r50e", &options, &plan));
		assert_true(pmukit_plan_is_proven(plan));
		assert_int_equal(pmukit_plan_group_at(plan, 1) != NULL, options.smt == PMUKIT_ON);
		assert_string_equal(pmukit_plan_register_at(plan, 0, 0)->name, "evtsel0");
		pmukit_plan_free(plan);
	}
	assert_fails(pmukit_plan_create(machine, "cycles", &options, &plan), "unknown value");
	pmukit_machine_free(machine);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_become_attrs),
		cmocka_unit_test(an_attr_that_would_be_wrong_is_refused),
		cmocka_unit_test(options_can_grow),
		cmocka_unit_test(the_catalog_lists_metrics_and_cpus),
		cmocka_unit_test(a_plan_follows_its_options),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
