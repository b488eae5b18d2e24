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

static inline const char *unless_empty(const char *string)
{
	return string && *string ? string : NULL;
}

ERROR_RESULT struct pmukit_error *error_unknown_flag(void);
/* As pmukit_events_attr(). */
MUST_CHECK struct pmukit_error *event_copy_attr(const struct event *event,
                                                struct perf_event_attr *attr, size_t size);
/* Zeroed memory that is zeroed again in the child of any fork. NULL, with errno, on failure. */
void *map_wiped_on_fork(size_t size);

/* Copies a size-tagged struct from a caller that may be older or newer. `given` may be NULL. */
MUST_CHECK struct pmukit_error *options_copy(void *known, size_t known_size, const void *given);
