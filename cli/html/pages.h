/* The pages of the commands that read a recording. They print to stdout. */
#pragma once

#include "base/error.h"

struct mem_report;
struct report;
struct sharing;

/* Its table must be built. It lists source lines if the stacks were named with them. */
MUST_CHECK struct pmukit_error *report_print_html(const struct report *report);
MUST_CHECK struct pmukit_error *mem_report_print_html(const struct mem_report *report);
MUST_CHECK struct pmukit_error *c2c_print_html(const struct sharing *sharing,
                                               const char *recording_path);
