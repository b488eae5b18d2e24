/* Listing the catalog's layers, and checking or importing a tree of event files. */
#pragma once

#include "output/table.h"

struct catalog_request {
	const char *folder;
	struct output output;
	FILE *remarks;   /* Where an import tells of its first findings. */
	bool has_faults; /* Set by a check. */
};

struct catalog_totals {
	size_t models, events, metrics;
};

MUST_CHECK struct pmukit_error *catalog_run_check(struct catalog_request *request);
MUST_CHECK struct pmukit_error *catalog_run_import(struct catalog_request *request);
MUST_CHECK struct pmukit_error *catalog_run_list(struct catalog_request *request);
