#include "check.h"
#include "plan/precision.h"

/* `limits` has a digit for each event: its precise_ip afterwards. */
static void check_limits(const char *cpu, const char *events, const char *limits)
{
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(event_list_free) struct event_list list = { 0 };
	char found[16] = "";

	assert_ok(platform_open(&(struct platform_options){ .cpu = cpu }, &platform));
	assert_ok(event_list_parse(&list, platform, events));
	assert_ok(limit_precision(platform, &list));
	for (size_t i = 0; i < MIN(list.events.count, sizeof(found) - 1); i++)
		found[i] = (char)('0' + list.events.items[i].attr.precise_ip);
	assert_string_equal(found, limits);
}

#define GOLDEN_COVE "GenuineIntel-6-8F"
#define GOLDMONT_PLUS "GenuineIntel-6-7A"
#define CRESTMONT "GenuineIntel-6-AF"
#define OFFCORE(value) "cpu/event=0xb7,umask=1,offcore_rsp=" #value "/"

TEST(the_first_event_gets_the_one_counter_of_level_3)
{
	check_limits(GOLDEN_COVE, "cycles:P,branches:P,branch-misses:P", "022");
	check_limits(GOLDEN_COVE, "cycles:P,instructions:P", "00");
	check_limits(CRESTMONT, "cycles:P,branches:P,branch-misses:P", "002");
	check_limits("broadwell", "branches:P,branch-misses:P", "00");
	check_limits("power8", "cycles:P,instructions:P", "00");
}

TEST(an_event_with_no_choice_keeps_its_counter)
{
	check_limits(GOLDEN_COVE, "cycles:P,branches:ppp", "23");
	check_limits(GOLDEN_COVE, "cycles:P,r2cd:pp", "22");
	check_limits(GOLDEN_COVE, "{cycles:P,r4a4}", "20");
	/* At level 3, cycles are counted by another event, which has one counter too. */
	check_limits("broadwell", "cycles:P,r1c0:pp", "22");
}

TEST(events_that_take_turns_anyway_share_all_the_counters)
{
	check_limits(GOLDMONT_PLUS, "rc4:P,rc5:P,r1c2:P,r81d0:P,r82d0:P", "02222");
}

TEST(an_offcore_value_is_not_overwritten)
{
	check_limits(GOLDMONT_PLUS, OFFCORE(0x10001) "P," OFFCORE(0x10002), "20");
}

TEST(each_kind_of_core_is_judged_alone)
{
	check_limits("GenuineIntel-6-97", "cycles:P,branches:P", "0022");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_event_gets_the_one_counter_of_level_3),
		cmocka_unit_test(an_event_with_no_choice_keeps_its_counter),
		cmocka_unit_test(events_that_take_turns_anyway_share_all_the_counters),
		cmocka_unit_test(an_offcore_value_is_not_overwritten),
		cmocka_unit_test(each_kind_of_core_is_judged_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
