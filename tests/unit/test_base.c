#include "base/arena.h"
#include "base/intern.h"
#include "base/radix_sort.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "base/text.h"
#include "check.h"
#include <errno.h>

TEST(a_wrapped_error_keeps_its_cause)
{
	struct pmukit_error *inner = error_system(EACCES, "opening %d", 7);
	struct pmukit_error *error = error_wrap(inner, "outer");

	assert_string_equal(pmukit_error_message(error), "outer: opening 7: Permission denied");
	assert_int_equal(pmukit_error_cause(error), PMUKIT_DENIED);
	assert_int_equal(pmukit_error_errno(error), EACCES);
	pmukit_error_free(error);
}

TEST(numbers_are_whole_and_never_wrap)
{
	const char *const refused[] = { "",   "0x",    "-1",  " 1",
		                        "1 ", "0x0x1", "12a", "18446744073709551616" };
	uint64_t value;

	array_for_each(string, refused)
		assert_false(parse_u64(*string, &value));
	assert_true(parse_u64("0XFFFFFFFFFFFFFFFF", &value));
	assert_int_equal(value, UINT64_MAX);
	assert_true(parse_u64("010", &value));
	assert_int_equal(value, 10);
}

TEST(text_grows_across_its_capacity)
{
	AUTO_TEXT struct text text = { 0 };

	for (int i = 0; i < 1000; i++)
		text_printf(&text, "%0*d", i + 1, 7);
	assert_ok(text_check(&text));
	assert_int_equal(text.length, 500500);
	assert_int_equal(strlen(text.data), 500500);
}

TEST(an_arena_aligns_and_refuses_overflow)
{
	AUTO_ARENA struct arena arena = { 0 };

	assert_string_equal(arena_substring(&arena, "abcdef", 3), "abc");
	assert_int_equal((uintptr_t)ARENA_NEW(&arena, uint64_t, 1) % 8, 0);
	assert_non_null(ARENA_NEW(&arena, char, 1 << 22));
	assert_null(ARENA_NEW(&arena, uint64_t, SIZE_MAX / 4));
}

TEST(interned_ids_are_dense_and_stable)
{
	AUTO(intern_table_free) struct intern_table table = { 0 };
	uint32_t id;

	for (uint32_t i = 0; i < 20000; i++) {
		uint32_t key = i % 10000;

		assert_ok(intern_add(&table, &key, sizeof(key), &id));
		assert_int_equal(id, key);
	}
	assert_false(intern_find(&table, "other", 5, &id));
}

TEST(suggestions_put_the_nearest_first)
{
	const char *const names[] = { "bus-cycles", "circles", "faults", "cycles" };
	struct suggestions nearest = { .typed = "CYLCES" };

	array_for_each(name, names)
		suggestions_offer(&nearest, *name);
	assert_fails(suggestions_append(&nearest, error_new(PMUKIT_NOT_FOUND, "no")),
	             "no; did you mean cycles");
}

TEST(a_radix_sort_keeps_equal_keys_in_order)
{
	static const uint64_t masks[] = { 0, 7, 0xfff0, BIT(63) | BIT(40) | 0xff00, UINT64_MAX };
	static const size_t counts[] = { 0, 1, 23, 24, 5000 };
	static struct {
		uint64_t key, order;
	} items[5000];

	array_for_each(mask, masks) {
		array_for_each(count, counts) {
			for (size_t i = 0; i < *count; i++)
				items[i] =
					(__typeof__(*items)){ i * i * HASH_MULTIPLIER & *mask, i };
			assert_ok(radix_sort(items, *count, sizeof(*items)));
			for (size_t i = 1; i < *count; i++) {
				assert_true(items[i].key ==
				            (items[i].order * items[i].order * HASH_MULTIPLIER &
				             *mask));
				assert_true((COMPARE(items[i - 1].key, items[i].key)
				                     ?: COMPARE(items[i - 1].order,
				                                items[i].order)) < 0);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrapped_error_keeps_its_cause),
		cmocka_unit_test(numbers_are_whole_and_never_wrap),
		cmocka_unit_test(text_grows_across_its_capacity),
		cmocka_unit_test(an_arena_aligns_and_refuses_overflow),
		cmocka_unit_test(interned_ids_are_dense_and_stable),
		cmocka_unit_test(a_radix_sort_keeps_equal_keys_in_order),
		cmocka_unit_test(suggestions_put_the_nearest_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
