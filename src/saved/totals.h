#pragma once

#include "saved/saved.h"

/* Fills the run's totals from its parts. */
MUST_CHECK struct pmukit_error *run_add_totals(struct saved_run *run);
bool count_is_duration(const struct saved_count *count);
