/* Conditions on a tracepoint's fields, which the kernel applies. */
#pragma once

#include "event/event.h"

struct trace_filter {
	size_t event_list; /* Which -e it follows. */
	const char *condition;
};

struct trace_filters VECTOR_OF(struct trace_filter);

/* Joins the conditions for one -e, whose selectors are from `first` to `end`. Maybe there are none.
 */
MUST_CHECK struct pmukit_error *trace_filters_join(const struct trace_filters *filters,
                                                   size_t event_list, const struct event_list *list,
                                                   size_t first, size_t end, struct text *joined);
/* Leaves an event that is no tracepoint alone. */
MUST_CHECK struct pmukit_error *trace_filter_set(int fd, const struct event *event,
                                                 const char *condition);
