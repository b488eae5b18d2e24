/* What selection by name and by topdown level share. */
#pragma once

#include "metric/bind.h"

struct metric_request {
	const struct metric_definition *definition;
	bool by_name; /* A fault in its formula is an error. */
	unsigned depth;
};

/* Appends the definition's metrics to a prepared list, and their events to its event list. */
MUST_CHECK struct pmukit_error *metric_list_add(struct metric_list *list,
                                                const struct metric_request *request);
