/* The parts of `pmukit catalog`. */
#pragma once

#include "command.h"
#include "output/json.h"

struct catalog_request {
	const char *folder;
	bool json;
	enum exit_status status;
};

struct catalog_totals {
	size_t models, events, metrics;
};

static inline void put_totals(struct json_writer *json, struct catalog_totals totals)
{
	json_put_uint(json, "models", totals.models);
	json_put_uint(json, "events", totals.events);
	json_put_uint(json, "metrics", totals.metrics);
}

MUST_CHECK struct pmukit_error *catalog_run_check(struct catalog_request *request);
MUST_CHECK struct pmukit_error *catalog_run_import(struct catalog_request *request);
MUST_CHECK struct pmukit_error *catalog_run_list(struct catalog_request *request);
