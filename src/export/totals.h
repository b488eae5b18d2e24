/* What the events of one cgroup, or of the whole machine, have added up to. It only grows. */
#pragma once

#include "base/intern.h"
#include "export/scrape.h"
#include "measure/results.h"

struct export_total {
	struct text labels;
	bool is_current; /* The latest interval had it. */
	enum scrape_family family;
	bool has_value;
	double scale; /* From a count to the family's unit. */
	double count; /* Not an integer, which would wrap. */
	double enabled, running;
};

/* Zero-initialise it. */
struct export_totals {
	struct intern_table labels; /* An id is an index in `items`. */
	VECTOR(struct export_total) items;
};

void export_totals_free(struct export_totals *totals);
/* Adds an interval's rows. Of rows with the same name and CPU, the first counts. */
MUST_CHECK struct pmukit_error *export_totals_add(struct export_totals *totals,
                                                  const struct results *interval,
                                                  const struct text *cgroup_label);
/* Adds the counters of the events that the latest interval had. */
void export_totals_put(const struct export_totals *totals, struct scrape *scrape);

/* Appends the labels that tell a row from others. */
void row_add_labels(const struct count_row *row, const struct text *cgroup_label,
                    struct text *labels);
