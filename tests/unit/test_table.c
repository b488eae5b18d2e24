#include "check.h"
#include "output/table.h"

static void assert_prints(const struct table *table, const char *expected)
{
	AUTO_FREE char *printed = NULL;
	size_t length;
	FILE *out = open_memstream(&printed, &length);

	assert_ok(table_print(table, out));
	fclose(out);
	assert_string_equal(printed, expected);
}

TEST(columns_align_by_what_is_shown)
{
	static const struct table_column columns[] = {
		{ .title = "Name" },
		{ .title = "Count", .right_aligned = true },
		{ .title = "Note" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	table_add(&table, "é");
	table_printf(&table, "%d", 1234567);
	table_add(&table, "");
	table_add(&table, "a\033b");
	table_printf(&table, "%d", 7);
	table_add(&table, "100%");
	table_add(&table, "short");
	assert_prints(&table, "Name      Count  Note\n"
	                      "é       1234567\n"
	                      "a\\x1bb        7  100%\n"
	                      "short\n");
}

TEST(a_cell_past_the_limit_shifts_only_its_row)
{
	static const struct table_column columns[] = { { .width_limit = 4 }, { 0 } };
	static const char *const cells[] = { "a", "1", "very long", "2", "abc", "3" };
	AUTO_TABLE struct table table = TABLE(columns);

	assert_prints(&table, "");
	table.indent = 1;
	array_for_each(cell, cells)
		table_add(&table, *cell);
	assert_prints(&table, " a    1\n very long  2\n abc  3\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_align_by_what_is_shown),
		cmocka_unit_test(a_cell_past_the_limit_shifts_only_its_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
