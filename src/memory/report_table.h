/* One view of one event as a table, for any format. */
#pragma once

#include "memory/report.h"
#include "output/number.h"

#define MOST_MEM_COLUMNS (16 + KEY_COUNT + 2 * TRAIT_COUNT)

/* Zero it. It must not move. */
struct mem_table {
	struct table table;
	size_t hidden; /* Rows that are too light, or past the format's limit. */

	const struct mem_report *report;
	const struct mem_view *view;
	const struct mem_event *event;
	VECTOR(const struct mem_row *) rows;
	struct table_column columns[MOST_MEM_COLUMNS];
};

MUST_CHECK struct pmukit_error *mem_table_build(struct mem_table *table,
                                                const struct mem_report *report, size_t view,
                                                uint32_t event);
void mem_table_free(struct mem_table *table);
/* A key's value as a table for people shows it. It may be in the buffer. */
const char *mem_value_text(const struct mem_view *view, const struct mem_row *row, size_t column,
                           char buffer[NUMBER_SIZE]);
const char *mem_key_title(enum sort_key key);
/* The event's own counts and latency, into the object that is open. */
MUST_CHECK struct pmukit_error *mem_put_totals(const struct mem_event *event,
                                               struct json_writer *json);
