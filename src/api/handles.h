/* What the public handles are inside. */
#pragma once

#include "event/event.h"
#include <pmukit/pmukit.h>

static inline struct platform *platform_of(struct pmukit_machine *machine)
{
	return (struct platform *)machine;
}

struct pmukit_events {
	struct event_list list;
};

/* Copies a size-tagged struct from a caller that may be older or newer. `given` may be NULL. */
MUST_CHECK struct pmukit_error *options_copy(void *known, size_t known_size, const void *given);
