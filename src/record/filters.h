/* The kernel's filters for tracepoints. */
#pragma once

#include "record/samplers.h"

/* Once the samplers are open. Several filters for one list of events must all hold. */
MUST_CHECK struct pmukit_error *record_apply_filters(const struct record_settings *settings,
                                                     struct platform *platform,
                                                     const struct samplers *samplers);
