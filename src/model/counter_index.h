/* The counters that a vendor's event files allow each event of one PMU, by name and by code. */
#pragma once

#include "model/rules.h"

struct listed_counters {
	const char *name;
	uint64_t code;
	bool has_code; /* Not if the PMU's format is unknown. */
	bool taken_alone;
	uint64_t general, general_smt_off, fixed;
};

/* Zeroed, it finds nothing. */
struct counter_index {
	const struct listed_counters *by_name, *by_code;
	size_t name_count, code_count;
	uint64_t general; /* Every general counter that some event lists. */
	bool has_smt_off, has_taken_alone;
};

/* The index lives in the machine's arena. */
MUST_CHECK struct pmukit_error *counter_index_build(const struct pmu_rules *rules,
                                                    struct counter_index *index);
const struct listed_counters *counter_index_by_name(const struct counter_index *index,
                                                    const char *name);
/* An event for general counters with this code, else one with its event and unit mask, else NULL.
 */
const struct listed_counters *counter_index_by_code(const struct counter_index *index,
                                                    uint64_t code);
