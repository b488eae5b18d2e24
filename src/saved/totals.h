#pragma once

#include "saved/saved.h"

/* Fills the run's totals from its parts. */
/* After rows such as "reads [uncore_imc_0]", adds their sum as "reads". `strings` are the file's.
 */
MUST_CHECK struct pmukit_error *part_add_merged(struct saved_part *part,
                                                struct intern_table *strings);
MUST_CHECK struct pmukit_error *run_add_totals(struct saved_run *run);
bool count_is_duration(const struct saved_count *count);
