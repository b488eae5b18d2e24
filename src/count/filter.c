#include "count/filter.h"

#include <errno.h>
#include <sys/ioctl.h>

struct pmukit_error *trace_filters_join(const struct trace_filters *filters, size_t event_list,
                                        const struct event_list *list, size_t first, size_t end,
                                        struct text *joined)
{
	vector_for_each(filter, filters)
		if (filter->event_list == event_list)
			text_printf(joined, "%s(%s)", joined->length ? " && " : "",
			            filter->condition);
	TRY(text_check(joined));
	if (!joined->length)
		return NULL;
	vector_for_each(event, &list->events)
		if (event->selector >= first && event->selector < end &&
		    event->attr.type == PERF_TYPE_TRACEPOINT)
			return NULL;
	return error_new(PMUKIT_INVALID,
	                 "--filter is for tracepoints, and the -e before it has none");
}

struct pmukit_error *trace_filter_set(int fd, const struct event *event, const char *condition)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, condition) == 0)
		return NULL;
	return error_system(errno,
	                    "the kernel refuses the filter %s for %s (its format file in tracefs "
	                    "has the fields)",
	                    condition, event->name);
}
