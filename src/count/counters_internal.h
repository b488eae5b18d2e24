/* What the parts of a counter set share. */
#pragma once

#include "count/counters.h"

/* The words of a group's read(). */
enum {
	GROUP_SIZE,
	GROUP_ENABLED,
	GROUP_RUNNING,
	GROUP_VALUES
};

static inline bool counter_is_openable(const struct counter *counter)
{
	return counter->slots.count && !counter->obstacle;
}

static inline bool counter_follows_tasks(const struct counter *counter)
{
	return counter_is_openable(counter) && counter->slots.items[0].place.pid >= 0 &&
	       !counter->slots.items[0].place.is_cgroup;
}

/* Adds the clocks that the open counters need, for the caller to open. */
MUST_CHECK struct pmukit_error *counter_set_add_clocks(struct counter_set *set);
/* Once everything is open: lists the reads. */
MUST_CHECK struct pmukit_error *counter_set_list_groups(struct counter_set *set, bool maps_pages);
