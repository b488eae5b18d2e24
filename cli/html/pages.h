/* The pages of the commands that read a recording. They print to stdout. */
#pragma once

#include "base/error.h"

struct report;

/* Its table must be built. It lists source lines if the stacks were named with them. */
MUST_CHECK struct pmukit_error *report_print_html(const struct report *report);
