/* The machine and the plan for it, which hold until a CPU comes or goes. */
#pragma once

#include "stat/results.h"

/* Zero-initialise it. */
struct host {
	const struct stat_settings *settings;
	struct platform *platform;
	struct target target;
	struct selection selection;
	size_t descriptors_per_watch;
	struct text online; /* As sysfs gave it. */
	/* A CPU's counters stay dead once it has been offline, however briefly. So does its clock.
	 */
	struct event_list clock_events;
	struct counter_set clocks;
};

/* With `must_count`, it fails if none of the events can be counted. */
MUST_CHECK struct pmukit_error *host_open(struct host *host, const struct stat_settings *settings,
                                          bool must_count);
/* Leaves it ready to be opened again. */
void host_free(struct host *host);
MUST_CHECK struct pmukit_error *host_check_cpus(struct host *host, bool *changed);

/* Opens the plan's counters, stopped, on every CPU: for a cgroup, unless `cgroup_fd` is -1. */
MUST_CHECK struct pmukit_error *host_open_counters(const struct host *host, int cgroup_fd,
                                                   struct counter_set *counters);
