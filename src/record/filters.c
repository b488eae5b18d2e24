#include "record/filters.h"

#include <errno.h>
#include <sys/ioctl.h>

static struct pmukit_error *filter_event(const struct samplers *samplers, const struct event *event,
                                         const char *condition)
{
	vector_for_each(sampler, &samplers->all)
		if (sampler->source == event &&
		    ioctl(sampler->fd, PERF_EVENT_IOC_SET_FILTER, condition) < 0)
			return error_system(
				errno,
				"the kernel refuses the filter %s for %s (its format file in "
				"tracefs has the fields)",
				condition, event->name);
	return NULL;
}

static struct pmukit_error *filter_selectors(const struct event_list *list,
                                             const struct samplers *samplers, size_t first,
                                             size_t end, const char *condition)
{
	bool has_tracepoint = false;

	vector_for_each(event, &list->events) {
		if (event->selector < first || event->selector >= end ||
		    event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		has_tracepoint = true;
		TRY(filter_event(samplers, event, condition));
	}
	return has_tracepoint ? NULL
	                      : error_new(PMUKIT_INVALID, "--filter is for tracepoints, and the -e "
	                                                  "before it has none");
}

struct pmukit_error *record_apply_filters(const struct record_settings *settings,
                                          struct platform *platform, const struct event_list *list,
                                          const struct samplers *samplers)
{
	/* Parsed again, to learn which selectors each -e gave. */
	AUTO(event_list_free) struct event_list so_far = { 0 };

	for (size_t i = 0; settings->filters.count && i < settings->event_lists.count; i++) {
		AUTO_TEXT struct text condition = { 0 };
		size_t first = so_far.selector_count;

		TRY(event_list_parse(&so_far, platform, settings->event_lists.items[i]));
		vector_for_each(filter, &settings->filters)
			if (filter->event_list == i)
				text_printf(&condition, "%s(%s)", condition.length ? " && " : "",
				            filter->condition);
		TRY(text_check(&condition));
		if (condition.length)
			TRY(filter_selectors(list, samplers, first, so_far.selector_count,
			                     condition.data));
	}
	return NULL;
}
