/* `mem report`: a memory profile, in each format. */
#pragma once

#include "memory/mem_rows.h"
#include "output/table.h"

/* The tables of a report for people with no --sort. */
enum overview_part {
	OVERVIEW_LEVELS,
	OVERVIEW_OBJECTS,
	OVERVIEW_FIELDS,
	OVERVIEW_CODE,
	OVERVIEW_PARTS,
};

/* Set the first part, zero the rest, and call these in order. It must not move. */
struct mem_report {
	enum output_format format;
	struct mem_options options;
	bool show_samples, has_percent_limit;
	double percent_limit;

	bool is_overview; /* The views are the parts above. Otherwise there is one. */
	struct mem_profile profile;
};

/* `sort` may be NULL. */
MUST_CHECK struct pmukit_error *mem_report_choose_views(struct mem_report *report,
                                                        const char *sort);
MUST_CHECK struct pmukit_error *mem_report_read(struct mem_report *report,
                                                struct analysis *analysis,
                                                const struct filter *filter,
                                                struct notices *notices);
bool mem_report_uses_symbols(const struct mem_report *report);
MUST_CHECK struct pmukit_error *mem_report_write(const struct mem_report *report,
                                                 const struct notices *notices,
                                                 const struct output *output);
void mem_report_free(struct mem_report *report);
