#include "check.h"
#include "memory/latency.h"

static struct latency_summary summarize_multiples(uint64_t count, uint64_t step, size_t *words)
{
	AUTO(latency_free) struct latency latency = { 0 };

	for (uint64_t i = count; i; i--)
		assert_ok(latency_add(&latency, i * step));
	*words = latency.store.count;
	return latency_summarize(&latency);
}

TEST(few_values_are_exact)
{
	size_t words;
	struct latency_summary summary = summarize_multiples(256, 1001, &words);

	assert_int_equal(summary.p50, 128 * 1001);
	assert_int_equal(summary.p90, 231 * 1001);
	assert_int_equal(summary.p99, 254 * 1001);
	assert_true(summary.mean == 128.5 * 1001);
}

TEST(one_value_takes_no_memory)
{
	size_t words;

	assert_int_equal(summarize_multiples(1, 1001, &words).p99, 1001);
	assert_int_equal(words, 0);
	assert_int_equal(summarize_multiples(2, 1001, &words).p99, 2002);
}

TEST(many_values_are_within_one_percent_in_bounded_memory)
{
	const uint64_t count = 100000;
	size_t words;

	for (uint64_t step = 1; step < UINT64_MAX / count / 37; step *= 37) {
		struct latency_summary summary = summarize_multiples(count, step, &words);
		uint64_t hundredth = count / 100 * step;

		assert_in_range(summary.p50, 50 * hundredth - hundredth / 2,
		                50 * hundredth + hundredth / 2);
		assert_in_range(summary.p99, 98 * hundredth, 100 * hundredth);
		assert_in_range(words, 1, 4096);
	}
}

TEST(a_constant_stays_itself)
{
	const uint64_t values[] = { 1, 255, 256, 1001, UINT64_MAX };

	array_for_each(value, values) {
		AUTO(latency_free) struct latency latency = { 0 };

		for (int i = 0; i < 257; i++)
			assert_ok(latency_add(&latency, *value));
		assert_int_equal(latency_summarize(&latency).p50, *value);
	}
}

TEST(parts_add_up_to_the_whole)
{
	static const uint64_t sizes[] = { 0, 3, 300, 256, 1, 1000 };

	for (size_t first = 0; first < ARRAY_SIZE(sizes); first++) {
		AUTO(latency_free) struct latency whole = { 0 };
		AUTO(latency_free) struct latency sum = { 0 };

		for (size_t i = first; i < ARRAY_SIZE(sizes); i++) {
			AUTO(latency_free) struct latency part = { 0 };

			for (uint64_t value = 1; value <= sizes[i]; value++) {
				assert_ok(latency_add(&part, value * (i + 7)));
				assert_ok(latency_add(&whole, value * (i + 7)));
			}
			assert_ok(latency_add_all(&sum, &part));
		}

		struct latency_summary ours = latency_summarize(&sum);
		struct latency_summary expected = latency_summarize(&whole);

		assert_memory_equal(&ours, &expected, sizeof(ours));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(few_values_are_exact),
		cmocka_unit_test(one_value_takes_no_memory),
		cmocka_unit_test(many_values_are_within_one_percent_in_bounded_memory),
		cmocka_unit_test(a_constant_stays_itself),
		cmocka_unit_test(parts_add_up_to_the_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
