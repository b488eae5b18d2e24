/* Whether a machine would really sample with its memory events. */
#pragma once

#include "record/settings.h"

/* False for a CPU's model, and for a copy that leaves out the kernel's list of PMUs. */
MUST_CHECK struct pmukit_error *machine_lists_pmus(struct machine *machine, bool *lists);

/* Appends cause and fix to `reason` if `events` cannot be recorded with these settings. */
MUST_CHECK struct pmukit_error *memory_probe(struct platform *platform,
                                             const struct record_settings *settings,
                                             const char *events, struct text *reason);
