/* What each of a recording's events says about wall-clock time. */
#pragma once

#include "perfdata/recording.h"

enum event_role {
	ROLE_NONE,
	ROLE_ON_CPU,
	ROLE_SWITCH, /* The software event. */
	ROLE_SCHED_SWITCH,
	ROLE_WAKE_UP,
	ROLE_STATE,
	ROLE_PERF_OFF_CPU, /* What perf's BPF program added up, with no times. */
};

enum event_role event_role_of(const struct recorded_event *event);
bool recording_has_role(const struct recording_header *header, enum event_role role);
