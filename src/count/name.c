#include "count/name.h"

#include "base/scan.h"
#include "count/open.h"
#include "event/modifiers.h"
#include <string.h>

static void add_name(const struct counter *counter, const char *base, struct text *name)
{
	const struct event *event = counter->event;
	const char *last = strrchr(base, '/') ?: strrchr(base, ':');
	bool needs_colon = event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT ||
	                   !last || last[1 + strspn(last + 1, MODIFIER_LETTERS)];

	text_add(name, base);
	/* As perf spells it: cycles:u, cycles:pu, cpu/event=1/u, syscalls:sys_enter_read:u. */
	if (fell_back_to_user(event, &counter->attr))
		text_add(name, needs_colon ? ":u" : "u");
}

void counter_add_typed_name(const struct counter *counter, struct text *name)
{
	const struct event *event = counter->event;

	add_name(counter, event->has_own_name ? event->name : event->typed, name);
}

void counter_add_name(const struct counter *counter, bool merge, struct text *name)
{
	const struct event *event = counter->event;
	const char *after_pmu = skip_prefix(event->name, event->pmu_name);
	bool kept_apart = counter->on_one_core_type ||
	                  (!merge && event->source && !event->source->pmu->is_core);

	add_name(counter, event->name, name);
	if (kept_apart && !(after_pmu && *after_pmu == '/'))
		text_printf(name, " [%s]", event->pmu_name);
}
