/* libpfm4's and PAPI's spellings: perf::PAGE-FAULTS, skl::INST_RETIRED:ANY_P:c=1, PAPI_TOT_CYC. */
#pragma once

#include "event/syntax.h"

/* If such a name comes next, steps over it and fills a zeroed selector with what it means. */
MUST_CHECK struct pmukit_error *scan_foreign(struct scanner *scanner, struct selector *selector,
                                             bool *is_foreign);
