/* The functions and lines behind a comparison's changes, as tables. */
#pragma once

#include "compare/comparison.h"
#include "output/table.h"

/* For people: a table of functions and one of lines, each if it has rows. */
MUST_CHECK struct pmukit_error *causes_print(const struct causes *causes,
                                             const struct output *output);
/* "causes" and "line_causes", of all candidates. */
MUST_CHECK struct pmukit_error *causes_put(const struct comparison *comparison,
                                           struct json_writer *json);
