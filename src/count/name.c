#include "count/name.h"

#include "base/scan.h"
#include "count/open.h"
#include <string.h>

/* As perf spells it: cycles:u, cycles:pu, cpu/event=1/u, syscalls:sys_enter_read:u. */
static const char *user_only_suffix(const struct event *event)
{
	if (event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT)
		return ":u";
	return strpbrk(event->name, ":/") ? "u" : ":u";
}

void counter_add_name(const struct counter *counter, bool merge, struct text *name)
{
	const struct event *event = counter->event;
	const char *after_pmu = skip_prefix(event->name, event->pmu_name);
	bool kept_apart = counter->on_one_core_type ||
	                  (!merge && event->source && !event->source->pmu->is_core);

	text_add(name, event->name);
	if (fell_back_to_user(event, &counter->attr))
		text_add(name, user_only_suffix(event));
	if (kept_apart && !(after_pmu && *after_pmu == '/'))
		text_printf(name, " [%s]", event->pmu_name);
}

bool event_is_clock(const struct event *event)
{
	return event->kind != EVENT_TOOL && event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_TASK_CLOCK ||
	        event->attr.config == PERF_COUNT_SW_CPU_CLOCK);
}
