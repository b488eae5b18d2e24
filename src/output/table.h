/*
 * The one table: typed columns, rows and notices, written as text, CSV, JSON or Markdown. Cells
 * fill it row by row. As with a text, a failed allocation is remembered until the end.
 *
 *	static const struct table_column columns[] = {
 *		{ .name = "event", .title = "Event" },
 *		{ .name = "count", .title = "Count", .kind = COLUMN_INTEGER },
 *	};
 *	AUTO_TABLE struct table table = TABLE(columns);
 *
 *	table_add(&table, name);
 *	table_add_uint(&table, count);
 *	TRY(table_write(&table, &output));
 */
#pragma once

#include "base/arena.h"
#include "base/notice.h"
#include "base/text.h"
#include "base/vector.h"
#include "output/json.h"
#include "output/output.h"

/* How a column shows its numbers. A cell of text may stand in any column. */
enum column_kind {
	COLUMN_TEXT,
	COLUMN_INTEGER,
	COLUMN_HEX, /* 0x1b7, and a string in JSON. */
	COLUMN_REAL,
	COLUMN_PERCENT, /* From 0 to 100. People see two decimals and the sign. */
	COLUMN_FLAG,    /* Y or N, and a boolean in JSON. */
};

/* CSV and JSON have the columns with a name. People see all but those with only a name. */
struct table_column {
	const char *title;  /* If no column has one, people see no header row. */
	bool right_aligned; /* Numbers always are. */
	/* A wider cell is printed whole, and shifts only its own row. 0 means USUAL_WIDTH_LIMIT. */
	size_t width_limit;
	size_t least_width;
	const char *name;
	enum column_kind kind;
	const char *unit;  /* Follows each number that people see. */
	int decimals;      /* Of a COLUMN_REAL that people see. */
	int csv_decimals;  /* 0 means every digit, as in JSON. */
	uint64_t left_out; /* BIT(format) for each further format that lacks the column. */
	/* JSON nests neighbours of one group in an object of that name, or null if all are missing.
	 */
	const char *group;
	bool is_optional; /* JSON leaves the key out of a row in which the value is missing. */
	bool is_heat;     /* A large percentage is coloured. */
};

#define USUAL_WIDTH_LIMIT 64

enum cell_type {
	CELL_MISSING,
	CELL_TEXT,
	CELL_UINT,
	CELL_INT,
	CELL_REAL,
	CELL_LIST,
};

union cell_value {
	const char *text;
	uint64_t whole;
	int64_t integer;
	double real;
	const char **list; /* It ends with NULL. */
};

struct table_cell {
	enum cell_type type;
	union cell_value value;
	const char *shown; /* What people see in place of the value, or NULL. */
};

struct table {
	const struct table_column *columns;
	size_t column_count;
	const char
		*name; /* JSON is an object with the rows under this key. NULL: only their array. */
	const struct notices *notices; /* For that object, and for Markdown. May be NULL. */

	size_t indent;
	bool no_header;     /* Also for rows that continue an earlier table. */
	bool is_like_perf;  /* The header is a comment, with a line of dots under it. */
	bool fits_terminal; /* On a terminal, names are cut so that a row takes one line. */

	/*
	 * A large table need not hold its rows. If `fill` is set, it is called to add the cells of
	 * each of `row_count` rows when they are needed: twice for text, which measures them first.
	 */
	void (*fill)(struct table *table, size_t row);
	size_t row_count;
	/* These two may be NULL. One adds lines under a row of text, one adds to a row's object.
	 */
	struct pmukit_error *(*add_under)(const struct table *table, size_t row,
	                                  struct text *lines);
	void (*put_more)(const struct table *table, size_t row, struct json_writer *json);
	void *context;

	VECTOR(struct table_cell) cells;
	struct arena arena;
	bool failed;
};

#define TABLE(column_array) \
	((struct table){ .columns = (column_array), .column_count = ARRAY_SIZE(column_array) })

/* It leaves the table without rows, and ready for more. */
void table_free(struct table *table);
#define AUTO_TABLE AUTO(table_free)

/* Each adds one cell. A missing one is "-" for people, empty in CSV and null in JSON. */
void table_add_missing(struct table *table);
/* Copies the text. NULL is missing. */
void table_add(struct table *table, const char *text);
/* The same, and so is "". */
void table_add_if_any(struct table *table, const char *text);
/* As table_add() without a copy, for a text that outlasts the table. */
void table_add_static(struct table *table, const char *text);
PRINTF_LIKE(2, 3) void table_printf(struct table *table, const char *format, ...);
/* Also for COLUMN_HEX and COLUMN_FLAG. */
void table_add_uint(struct table *table, uint64_t value);
void table_add_known(struct table *table, bool is_known, uint64_t value);
void table_add_int(struct table *table, int64_t value);
/* NaN and the infinities are missing. */
void table_add_real(struct table *table, double value);
/* An array in JSON, and otherwise joined by spaces. It is copied. */
void table_add_list(struct table *table, const struct string_vector *list);
/* What people see in place of the cell that was added last. CSV and JSON keep its value. */
PRINTF_LIKE(2, 3) void table_show(struct table *table, const char *format, ...);

/* In the output's format. A last row that is short of cells has empty ones. */
MUST_CHECK struct pmukit_error *table_write(struct table *table, const struct output *output);
/* As aligned text. No line ends in padding. */
MUST_CHECK struct pmukit_error *table_print(struct table *table, FILE *out);
/* Each row as a heading, its first cell, and a line with the name and value of each other. */
MUST_CHECK struct pmukit_error *table_print_records(struct table *table, FILE *out);
/* As part of a larger document: an array with an object for each row. */
MUST_CHECK struct pmukit_error *table_put_rows(struct table *table, struct json_writer *json,
                                               const char *key);
/* One row's keys and values, into the object that is open. */
MUST_CHECK struct pmukit_error *table_put_row(struct table *table, size_t row,
                                              struct json_writer *json);

/* "notices": [{kind, cause, fix}]. Every JSON object that a command prints has it. */
void notices_put(const struct notices *notices, struct json_writer *json);
/* A line each, for standard error. Print them once the result and its pager are done. */
void notices_print(const struct notices *notices, FILE *out);
void notice_print(const struct notice *notice, FILE *out);
