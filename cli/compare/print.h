/* A comparison as a table, JSON, CSV, Markdown or a page. */
#pragma once

#include "compare/comparison.h"
#include "output/table.h"

/* CSV has no place for the notices. */
MUST_CHECK struct pmukit_error *comparison_print(const struct comparison *comparison,
                                                 const struct output *output);
