/* Samples as rows of CSV or lines of JSON, with a column for each chosen field. */
#pragma once

#include "output/table.h"
#include "script/samples.h"

/* Zero it. */
struct sample_rows {
	struct sample_printer *printer;
	const struct output *output;
	uint32_t fields; /* Of all the events together. */
	bool has_stacks, has_details;
	VECTOR(struct table_column) columns;
	struct table table;
	struct text text;
};

/* Writes the header of a CSV. */
MUST_CHECK struct pmukit_error *sample_rows_start(struct sample_rows *rows,
                                                  struct sample_printer *printer,
                                                  const struct output *output);
void sample_rows_free(struct sample_rows *rows);

MUST_CHECK struct pmukit_error *sample_rows_write(struct sample_rows *rows,
                                                  const struct sample *sample,
                                                  const struct task_view *task);
MUST_CHECK struct pmukit_error *sample_rows_write_event(struct sample_rows *rows,
                                                        const struct task_event *event);
