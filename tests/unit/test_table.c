#include "check.h"
#include "output/number.h"
#include "output/table.h"
#include <math.h>

static void assert_writes(struct table *table, struct output output, const char *expected)
{
	AUTO_FREE char *printed = NULL;
	size_t length;

	output.stream = open_memstream(&printed, &length);
	assert_ok(table_write(table, &output));
	fclose(output.stream);
	assert_string_equal(printed, expected);
}

static void assert_prints(struct table *table, const char *expected)
{
	assert_writes(table, (struct output){ 0 }, expected);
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

static void fill_typed_row(struct table *table, size_t row)
{
	table_add(table, row ? "=a|b,c" : "main");
	table_add_real(table, row ? NAN : 12.3456);
	table_add_uint(table, 0x1b7);
	table_add_int(table, row ? -3 : 7);
	if (row)
		table_show(table, "few");
	table_add_real(table, row ? NAN : 2.5);
}

TEST(one_table_gives_every_format)
{
	static const struct table_column columns[] = {
		{ .name = "symbol", .title = "Symbol" },
		{ .name = "percent", .title = "Share", .kind = COLUMN_PERCENT, .csv_decimals = 3 },
		{ .name = "code", .kind = COLUMN_HEX, .left_out = BIT(FORMAT_CSV) },
		{ .name = "size", .title = "Size", .kind = COLUMN_INTEGER, .unit = "B" },
		{ .name = "mean", .kind = COLUMN_REAL, .group = "latency" },
	};
	AUTO_NOTICES struct notices notices = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	assert_ok(notices_add(&notices, NOTICE_CUT_FILE, "record again", "it is cut"));
	table.notices = &notices;
	table.name = "rows";
	table.fill = fill_typed_row;
	table.row_count = 2;
	assert_prints(&table, "Symbol   Share  Size\n"
	                      "main    12.35%   7 B\n"
	                      "=a|b,c       -   few\n");
	assert_writes(&table, (struct output){ .format = FORMAT_CSV },
	              "symbol,percent,size,mean\nmain,12.346,7,2.5\n\"'=a|b,c\",,-3,\n");
	assert_writes(&table, (struct output){ .format = FORMAT_MARKDOWN },
	              "| Symbol | Share | Size |\n|---|--:|--:|\n| main | 12.35% | 7 B |\n"
	              "| =a\\|b,c | - | few |\n\n- Note: it is cut; record again\n");
	assert_writes(&table, (struct output){ .format = FORMAT_JSON },
	              "{\n  \"rows\": [\n"
	              "    {\"symbol\": \"main\", \"percent\": 12.3456, \"code\": \"0x1b7\", "
	              "\"size\": 7, \"latency\": {\"mean\": 2.5}},\n"
	              "    {\"symbol\": \"=a|b,c\", \"percent\": null, \"code\": \"0x1b7\", "
	              "\"size\": -3, \"latency\": null}\n  ],\n"
	              "  \"notices\": [\n    {\n      \"kind\": \"cut-file\",\n"
	              "      \"cause\": \"it is cut\",\n      \"fix\": \"record again\"\n"
	              "    }\n  ]\n}\n");
}

TEST(one_very_long_name_pads_no_other_row)
{
	static const struct table_column columns[2] = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);
	char expected[600];

	table_add(&table, "main");
	table_add(&table, "1");
	table_printf(&table, "%0500d", 0);
	table_add(&table, "2");
	snprintf(expected, sizeof(expected), "main  1\n%0500d  2\n", 0);
	assert_prints(&table, expected);
}

TEST(numbers_round_as_printf_rounds_them)
{
	char ours[NUMBER_SIZE], expected[NUMBER_SIZE];

	for (int i = -100; i < 20000; i++) {
		double value = i % 3 ? i / 2000.0 : i * 77.7775;

		for (int decimals = 0; decimals < 6; decimals++) {
			snprintf(expected, sizeof(expected), "%.*f", decimals, value);
			assert_string_equal(format_real(ours, value, decimals), expected);
		}
	}
	assert_string_equal(format_real(ours, 1e300, 2), "1e+300");
	assert_string_equal(format_whole(ours, UINT64_MAX), "18446744073709551615");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_align_by_what_is_shown),
		cmocka_unit_test(a_cell_past_the_limit_shifts_only_its_row),
		cmocka_unit_test(one_table_gives_every_format),
		cmocka_unit_test(one_very_long_name_pads_no_other_row),
		cmocka_unit_test(numbers_round_as_printf_rounds_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
