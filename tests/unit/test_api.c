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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_become_attrs),
		cmocka_unit_test(an_attr_that_would_be_wrong_is_refused),
		cmocka_unit_test(options_can_grow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
