#include "check.h"
#include "count/reading.h"

TEST(a_multiplexed_count_is_scaled)
{
	struct count count = count_from_reading((struct reading){ 1000, 300, 100 });

	assert_int_equal(count.status, COUNT_SCALED);
	assert_int_equal(count_total(&count), 3000);
	assert_int_equal((int)(count_coverage(&count) * 1000), 333);
}

TEST(scaling_does_not_overflow)
{
	struct count count =
		count_from_reading((struct reading){ 10000000000000, 1000000000000, 500000000000 });

	assert_int_equal(count_total(&count), 20000000000000);
	assert_true(count_coverage(&count) == 0.5);
	assert_int_equal(scale_by_ratio(UINT64_MAX, 3, 2), UINT64_MAX);
}

TEST(a_count_is_scaled_by_the_times_of_its_own_stretch)
{
	struct reading base = { 0, 1000, 1000 };
	struct count count =
		count_from_reading(reading_since((struct reading){ 500, 2000, 1500 }, base));

	assert_int_equal(count_total(&count), 1000);
	assert_true(count_coverage(&count) == 0.5);
}

TEST(the_counter_page_register_is_sign_extended)
{
	assert_int_equal(counter_page_value(BIT(47) - 1, BIT(47) + 1001, 48), 1000);
	assert_int_equal(counter_page_value(5, BIT(50) + 7, 48), 12);
	assert_int_equal(counter_page_value(5, UINT64_MAX, 64), 4);
}

TEST(a_count_with_no_times_is_kept)
{
	struct count count = count_from_reading((struct reading){ 25, 0, 0 });

	assert_int_equal(count.status, COUNT_MEASURED);
	assert_int_equal(count_total(&count), 25);
}

TEST(a_sum_says_what_its_parts_were)
{
	struct count measured = count_from_reading((struct reading){ 40, 100, 100 });
	struct count idle = count_from_reading((struct reading){ 0, 0, 0 });
	struct count starved = count_from_reading((struct reading){ 0, 100, 0 });
	struct count sum = { 0 };

	count_add(&sum, &idle);
	assert_false(count_has_value(&sum));
	count_add(&sum, &measured);
	assert_int_equal(sum.status, COUNT_MEASURED);
	count_add(&sum, &starved);
	assert_int_equal(sum.status, COUNT_SCALED);
	assert_int_equal(count_total(&sum), 80);
	count_add(&sum, &(struct count){ .status = COUNT_UNAVAILABLE });
	assert_false(count_has_value(&sum));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_multiplexed_count_is_scaled),
		cmocka_unit_test(scaling_does_not_overflow),
		cmocka_unit_test(a_count_is_scaled_by_the_times_of_its_own_stretch),
		cmocka_unit_test(the_counter_page_register_is_sign_extended),
		cmocka_unit_test(a_count_with_no_times_is_kept),
		cmocka_unit_test(a_sum_says_what_its_parts_were),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
