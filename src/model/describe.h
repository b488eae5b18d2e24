/* Giving a PMU the formats and aliases that its driver would publish. */
#pragma once

#include "model/family.h"

/*
 * A running kernel knows what its hardware offers, so its word stands, and gains only pmukit's own
 * aliases. The descriptor fills a modelled PMU, and a folder that a partial copy left out.
 */
MUST_CHECK struct pmukit_error *describe_core(struct machine *machine,
                                              const struct cpu_family *family, struct pmu *pmu);
/* For a modelled PMU only. */
MUST_CHECK struct pmukit_error *describe_unit(const struct family_unit *unit, struct pmu *pmu);

#define TABLE_ALIAS_COUNT \
	(PERF_COUNT_HW_MAX + \
	 PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX)

struct table_alias {
	char name[32];
	uint64_t code;
};

/* The generic and cache events that the driver publishes by name. Returns how many. */
size_t family_table_aliases(const struct cpu_family *family,
                            struct table_alias aliases[TABLE_ALIAS_COUNT]);
