#include "check.h"
#include "profile/address_space.h"

#define ADDRESSES 200
#define VERSIONS 300

/* Every version must go on giving what an array gave at its time. */
TEST(later_mappings_override_and_old_versions_stay)
{
	static const struct mapping *expected[VERSIONS + 1][ADDRESSES];
	static const struct address_space *spaces[VERSIONS + 1];
	static struct mapping mappings[VERSIONS];
	AUTO_ARENA struct arena arena = { 0 };
	unsigned seed = 1;

	for (size_t i = 0; i < VERSIONS; i++) {
		struct mapping *mapping = &mappings[i];

		mapping->start = rand_r(&seed) % ADDRESSES;
		mapping->end = mapping->start + rand_r(&seed) % (i % 20 ? 8 : 80);
		spaces[i + 1] = spaces[i];
		assert_ok(address_space_map(&arena, &spaces[i + 1], mapping, i + 1));
		for (uint64_t at = 0; at < ADDRESSES; at++)
			expected[i + 1][at] = at >= mapping->start && at < mapping->end
			                              ? mapping
			                              : expected[i][at];
	}
	AUTO_ARENA struct arena other = { 0 };
	size_t moved = 0;

	for (size_t i = 0; i <= VERSIONS; i++)
		for (uint64_t at = 0; at < ADDRESSES; at++)
			assert_ptr_equal(address_space_find(spaces[i], at), expected[i][at]);
	for (size_t i = 0; i <= VERSIONS; i++) {
		uint64_t id = address_space_id(spaces[i]);

		assert_ok(address_space_move(&other, &spaces[i], &moved));
		assert_int_equal(address_space_id(spaces[i]), id);
	}
	arena_free(&arena);
	assert_in_range(moved, VERSIONS, 20 * VERSIONS);
	for (size_t i = 0; i <= VERSIONS; i++) {
		for (uint64_t at = 0; at < ADDRESSES; at++) {
			const struct mapping *found = address_space_find(spaces[i], at);

			assert_int_equal(!found, !expected[i][at]);
			if (found)
				assert_memory_equal(found, expected[i][at], sizeof(*found));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_mappings_override_and_old_versions_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
