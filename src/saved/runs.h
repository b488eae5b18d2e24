/* Sorts the rows that were read into runs, parts and totals. */
#pragma once

#include "saved/saved.h"

#define MAX_COUNTS 10000000

struct saved_row {
	double time;
	bool is_summary;
	const char *place, *cgroup; /* Interned. */
	struct saved_count count;
};

static inline bool is_same_row(const struct saved_row *a, const struct saved_row *b)
{
	return a->count.event == b->count.event && a->place == b->place && a->cgroup == b->cgroup;
}

/* What lies between two signs of a new run. */
struct saved_section {
	struct saved_run run; /* With no parts yet. */
	VECTOR(struct saved_row) rows;
	bool is_table;      /* It is text, where each run has a heading or a footer. */
	bool follows_start; /* "# started on" came before it, so it sums up no earlier run. */
};

/* Appends the section's runs to the file, or adds it to the last as its summary. */
MUST_CHECK struct pmukit_error *saved_section_finish(const struct saved_section *section,
                                                     struct saved_file *file);
