/* What events mean to the kernel and to the hardware. */
#pragma once

#include "event/event.h"
#include "output/output.h"

MUST_CHECK struct pmukit_error *encodings_write(struct platform *platform,
                                                const struct event_list *list,
                                                const struct output *output);
