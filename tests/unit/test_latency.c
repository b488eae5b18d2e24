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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(few_values_are_exact),
		cmocka_unit_test(many_values_are_within_one_percent_in_bounded_memory),
		cmocka_unit_test(a_constant_stays_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
