/*
 * An aligned text table. Cells fill it row by row and are printed through print_visible(). As with
 * a text, a failed allocation is remembered until the end.
 *
 *	static const struct table_column columns[] = {
 *		{ .title = "Event" }, { .title = "Count", .right_aligned = true },
 *	};
 *	AUTO_TABLE struct table table = TABLE(columns);
 *
 *	table_add(&table, name);
 *	table_printf(&table, "%d", count);
 *	TRY(table_print(&table, stdout));
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include <stdio.h>

struct table_column {
	const char *title; /* If no column has one, there is no header row. */
	bool right_aligned;
	/* A wider cell is printed whole, and shifts only its own row. 0 means no limit. */
	size_t width_limit;
};

struct table {
	const struct table_column *columns;
	size_t column_count;
	size_t indent;
	struct string_vector cells;
	struct arena arena;
	bool failed;
};

#define TABLE(column_array) \
	((struct table){ .columns = (column_array), .column_count = ARRAY_SIZE(column_array) })

void table_free(struct table *table);
#define AUTO_TABLE AUTO(table_free)

/* Both add one cell, and copy it. */
void table_add(struct table *table, const char *cell);
PRINTF_LIKE(2, 3) void table_printf(struct table *table, const char *format, ...);

/* No line ends in padding. A last row that is short of cells has empty ones. */
MUST_CHECK struct pmukit_error *table_print(const struct table *table, FILE *out);
