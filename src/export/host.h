/* The machine and the plan for it, which hold until a CPU comes or goes. */
#pragma once

#include "measure/results.h"

/* Zero-initialise it. */
struct export_host {
	struct measurement measurement;
	size_t descriptors_per_watch;
	struct text online; /* As sysfs gave it. */
	/* A CPU's counters stay dead once it has been offline, however briefly. So does its clock.
	 */
	struct event_list clock_events;
	struct counter_set clocks;
};

/* With `must_count`, it fails if none of the events can be counted. */
MUST_CHECK struct pmukit_error *host_open(struct export_host *host,
                                          const struct measure_options *options, bool must_count);
/* Leaves it ready to be opened again. */
void host_free(struct export_host *host);
MUST_CHECK struct pmukit_error *host_check_cpus(struct export_host *host, bool *changed);

/* Opens the plan's counters, stopped, on every CPU: for a cgroup, unless `cgroup_fd` is -1. */
MUST_CHECK struct pmukit_error *host_open_counters(const struct export_host *host, int cgroup_fd,
                                                   struct pass *pass);
