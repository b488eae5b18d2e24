/* What the header of `top` says of the machine: CPU use and, with a PMU, IPC and topdown. */
#pragma once

#include "base/text.h"
#include "record/settings.h"
#include <pmukit/counters.h>

/* Zero it. */
struct vitals {
	uint64_t busy_ticks, all_ticks;
	struct pmukit_counters *counters; /* NULL with no PMU, or for several processes. */
};

/* A workload must not have been released yet. */
MUST_CHECK struct pmukit_error *vitals_start(struct vitals *vitals,
                                             const struct record_settings *settings,
                                             const struct target *target);
/* Adds the figures since the last call. That of CPU use has two spaces after it. */
MUST_CHECK struct pmukit_error *vitals_describe(struct vitals *vitals, struct text *cpu_use,
                                                struct text *metrics);
void vitals_free(struct vitals *vitals);
