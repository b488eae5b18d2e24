/* What the table's renderers share. */
#pragma once

#include "output/number.h"
#include "output/table.h"

size_t table_row_count(const struct table *table);
/* A cell for each column, valid until the next call. NULL if memory ran out. */
const struct table_cell *table_row(struct table *table, size_t row);
bool column_is_in(const struct table_column *column, enum output_format format);
/* A number as its column's kind has it. Negative `decimals` mean every digit. */
char *cell_format_number(const struct table_column *column, const struct table_cell *cell,
                         int decimals, char buffer[NUMBER_SIZE]);

/* table_text.c */
MUST_CHECK struct pmukit_error *table_write_text(struct table *table, const struct output *output);
MUST_CHECK struct pmukit_error *table_write_markdown(struct table *table, FILE *out);
