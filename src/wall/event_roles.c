#include "wall/event_roles.h"

#include "base/scan.h"
#include "wall/wall.h"

#define PERF_OFF_CPU_EVENT "offcpu-time"

enum event_role event_role_of(const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *name = event->name ?: "";

	if (attr->type == PERF_TYPE_TRACEPOINT)
		return skip_prefix(name, "sched:sched_switch") ? ROLE_SCHED_SWITCH
		       : skip_prefix(name, "sched:sched_wak") && !strstr(name, "idle")
		               ? ROLE_WAKE_UP
		               : ROLE_NONE;
	if (attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return ROLE_ON_CPU;
	if (attr->type != PERF_TYPE_SOFTWARE)
		return event->index ? ROLE_NONE : ROLE_ON_CPU;
	switch (attr->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return ROLE_ON_CPU;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return ROLE_SWITCH;
	case PERF_COUNT_SW_DUMMY:
		return attr->config1 && attr->sample_type & PERF_SAMPLE_ADDR ? ROLE_STATE
		                                                             : ROLE_NONE;
	default:
		return skip_prefix(name, PERF_OFF_CPU_EVENT) ? ROLE_PERF_OFF_CPU : ROLE_NONE;
	}
}

bool recording_has_role(const struct recording_header *header, enum event_role role)
{
	vector_for_each(event, &header->events)
		if (event_role_of(*event) == role)
			return true;
	return false;
}

bool recording_has_thread_states(const struct recording_header *header)
{
	return recording_has_role(header, ROLE_STATE);
}

bool recording_has_wall_time(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->attr.context_switch)
			return true;
	return recording_has_role(header, ROLE_SCHED_SWITCH) ||
	       recording_has_role(header, ROLE_PERF_OFF_CPU);
}
