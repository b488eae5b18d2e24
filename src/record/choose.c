#include "record/choose.h"

#include "base/scan.h"
#include "count/open.h"
#include "record/attrs.h"
#include <errno.h>
#include <string.h>

#define PROBE_PERIOD 1000000

static bool is_cycles(const struct event *event)
{
	return event->kind == EVENT_GENERIC &&
	       (event->attr.config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;
}

static bool wants_stacks_or_registers(const struct record_settings *settings,
                                      const struct event *event)
{
	const char *own_method = strstr(event->sampling_terms, "call-graph");

	return settings->user_registers ||
	       (own_method ? !skip_prefix(own_method, "call-graph=no")
	                   : settings->call_graph.method != CALL_GRAPH_NONE);
}

/* IBM Z's sampling facility hands over its samples in blocks, long after each was taken. */
static bool refuses_stacks(struct event plain, struct counter_place self)
{
	plain.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;

	AUTO_CLOSE int fd = event_open(&plain, &plain.attr, self, -1);

	return fd == -EOPNOTSUPP;
}

/* Other failures, such as a lack of permission, are explained when the event is opened. */
static bool explain_missing_sampler(const struct record_settings *settings,
                                    const struct event *event, struct machine *machine,
                                    struct text *reason)
{
	struct event plain = *event;
	struct counter_place self = { 0, -1, false };

	if (event_explain_obstacle(event, machine, reason))
		return true;
	plain.flags.max_precise = false;
	plain.attr.precise_ip = 0;
	plain.attr.disabled = 1;
	plain.attr.freq = 0;
	plain.attr.sample_period = PROBE_PERIOD;

	AUTO_CLOSE int fd = event_open(&plain, &plain.attr, self, -1);

	if (fd == -EOPNOTSUPP)
		text_add(reason, "the PMU can count but not interrupt");
	else if (fd == -ENOENT || fd == -ENXIO || fd == -ENODEV)
		event_explain_refusal(&plain, &(struct target){ .machine = machine }, self, -fd,
		                      reason);
	else if (fd >= 0 && wants_stacks_or_registers(settings, event) &&
	         refuses_stacks(plain, self))
		text_add(reason, "its PMU's samples have no call stacks or registers");
	return reason->length;
}

static void become_cpu_clock(struct event *event)
{
	event->name = "cpu-clock";
	event->pmu_name = "software";
	event->kind = EVENT_SOFTWARE;
	event->source = NULL;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	event->flags.max_precise = event->core_type_unknown = false;
	event->hardware = (struct hardware_event){ 0 };
	event->suggested_period = 0;
}

/* One clock serves every kind of core, so the selector's copies for the others go. */
static void drop_later_copies(struct event_list *list, size_t original)
{
	struct event *events = list->events.items;
	size_t kept = original + 1, leader = events[original].leader;

	for (size_t i = kept; i < list->events.count; i++) {
		if (events[i].selector == events[original].selector)
			continue;
		if (events[i].leader == i)
			leader = kept;
		events[kept] = events[i];
		events[kept++].leader = leader;
	}
	list->events.count = kept;
}

static bool is_spread_group(const struct event_list *list, const struct event *event)
{
	vector_for_each(other, &list->events)
		if (other != event && other->selector == event->selector)
			return event->in_braces;
	return false;
}

static struct pmukit_error *fall_back(const struct record_settings *settings,
                                      struct event_list *list, struct machine *machine,
                                      struct notices *notices)
{
	vector_for_each(event, &list->events) {
		AUTO_TEXT struct text reason = { 0 };

		if (!is_cycles(event) || is_spread_group(list, event) ||
		    !explain_missing_sampler(settings, event, machine, &reason))
			continue;
		TRY(notices_add(notices, NOTICE_FALLBACK, NULL,
		                "sampling cpu-clock instead of %s: %s", event->name,
		                text_string(&reason)));
		become_cpu_clock(event);
		drop_later_copies(list, event - list->events.items);
	}
	return NULL;
}

static struct pmukit_error *check_frequency(const struct record_settings *settings,
                                            struct machine *machine, const struct event_list *list,
                                            struct notices *notices)
{
	uint64_t highest = record_highest_frequency(machine);
	uint64_t wanted = settings->frequency == HIGHEST_FREQUENCY ? 0 : settings->frequency;

	vector_for_each(event, &list->events)
		if (event->attr.freq)
			wanted = MAX(wanted, event->attr.sample_freq);
	if (wanted <= highest)
		return NULL;
	return notices_add(notices, NOTICE_FALLBACK, NULL,
	                   "sampling at %llu Hz, not %llu: that is the limit in the sysctl "
	                   "kernel.perf_event_max_sample_rate",
	                   (unsigned long long)highest, (unsigned long long)wanted);
}

struct pmukit_error *record_choose_events(const struct record_settings *settings,
                                          struct platform *platform, struct event_list *list,
                                          struct notices *notices)
{
	vector_for_each(text, &settings->event_lists)
		TRY(event_list_parse(list, platform, *text));
	if (!list->events.count) {
		TRY(event_list_parse(list, platform, "cycles"));
		vector_for_each(event, &list->events)
			event->flags.max_precise = true;
	}
	TRY(fall_back(settings, list, platform_machine(platform), notices));
	return check_frequency(settings, platform_machine(platform), list, notices);
}
