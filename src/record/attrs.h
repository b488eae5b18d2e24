/* From settings to the attrs that sample. It opens nothing, so it works for any machine. */
#pragma once

#include "record/settings.h"

/*
 * Completes the attr of each event. One of them also reports mappings, names and forks: the first
 * if it sees them all, else a dummy event that is appended.
 */
MUST_CHECK struct pmukit_error *record_build_attrs(const struct record_settings *settings,
                                                   struct platform *platform,
                                                   struct event_list *list);

/* Whether the settings name no tasks and no CPUs. */
bool record_follows_workload(const struct record_settings *settings);
/* The kernel's limit, in samples a second. */
uint64_t record_highest_frequency(struct machine *machine);

static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}
