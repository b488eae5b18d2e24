/* A report's rows, with their callers and callees. */
#pragma once

#include "annotate/annotation.h"
#include "browser/branches.h"
#include "browser/pane.h"
#include "top/top.h"

struct row_line {
	uint32_t row;
	uint16_t depth; /* 0 for the row itself. */
	bool is_open, to_callers;
	struct branch branch; /* Unless it is the row. */
};

/* Set the first three members and zero the rest. */
struct row_pane {
	struct pane pane;
	struct report *report;
	struct annotator annotator;

	/* What the user chose. It holds when the report's stacks are replaced. */
	struct sort_order order;
	uint32_t event;
	struct text comm, dso, filter;
	int32_t tid;
	bool zooms_tid, is_frozen;
	/* Set when the pane is left for a recording to be counted anew. */
	struct text wanted_keys;
	bool wants_other_time;

	struct named_stacks zoomed; /* It borrows all but its events and stacks. */
	struct row_table own_rows;
	const struct row_table *rows;
	struct branches branches;
	VECTOR(struct row_line) lines;
	size_t widths[KEY_COUNT];
};

/* Call it whenever the report's stacks have changed, and before pane_run(). */
MUST_CHECK struct pmukit_error *row_pane_update(struct row_pane *rows);
void row_pane_free(struct row_pane *rows);

/* row_keys.c */
MUST_CHECK struct pmukit_error *row_pane_press(struct pane *pane, int *key);
/* The stacks of a line, each at the frame that the line stands for. */
MUST_CHECK struct pmukit_error *row_pane_branch(struct row_pane *rows, const struct row_line *line,
                                                bool to_callers, struct branch *branch);
uint64_t row_pane_base(const struct row_pane *rows);
void row_pane_write_title(struct row_pane *rows);
