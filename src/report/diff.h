/* The difference between two recordings, as a table for each event. */
#pragma once

#include "output/table.h"
#include "profile/difference.h"

/* Text shows the `limit` largest changes of each event, and CSV and JSON all of them. */
MUST_CHECK struct pmukit_error *difference_write(const struct difference *difference, size_t limit,
                                                 const struct notices *notices,
                                                 const struct output *output);
