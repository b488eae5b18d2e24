/* `c2c report`: contended lines, in each format. */
#pragma once

#include "output/table.h"
#include "sharing/sharing.h"

MUST_CHECK struct pmukit_error *sharing_write(const struct sharing *sharing,
                                              const struct notices *notices,
                                              const struct output *output);
MUST_CHECK struct pmukit_error *sharing_print_text(const struct sharing *sharing, FILE *out);
/* For --stats: perf's lines, or for programs one row. */
MUST_CHECK struct pmukit_error *sharing_write_totals(const struct sharing *sharing,
                                                     const struct notices *notices,
                                                     const struct output *output);
