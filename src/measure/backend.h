/*
 * Where the readings (value, enabled, running) of planned events come from. Scaling, rows and
 * metrics are the same above every backend. A saved run holds counts that are scaled already, so
 * it joins one step later, as a count_source of measure/value.h.
 */
#pragma once

#include "count/counters.h"

struct backend {
	bool has_pmu; /* Groups are planned, and tried on the kernel. */
	/* Gives an obstacle to each counter of a prepared set that it cannot count. */
	struct pmukit_error *(*open)(struct counter_set *set, const struct target *target,
	                             struct counter_options options);
	/* These three are as counter_set_start() and so on. */
	struct pmukit_error *(*start)(struct counter_set *set);
	struct pmukit_error *(*enable)(struct counter_set *set, bool enabled);
	struct pmukit_error *(*fetch)(struct counter_set *set, bool uses_pages);

	/* The rest is for a simulator, and NULL otherwise. */
	const char *simulator; /* Its version and settings. Counts compare only if this is equal. */
	const char *sysroot;   /* The machine whose events and metrics it has. */
	const char *default_events;
	/* Replaces a workload's command with one that counts those events; gives its environment.
	 */
	struct pmukit_error *(*wrap)(const struct backend *backend, const struct event_list *events,
	                             char ***command, char ***environment);
	/* To be called every few milliseconds while the workload runs. */
	struct pmukit_error *(*tend)(const struct backend *backend);
	/* Sets the slots' readings once the workload has ended. */
	struct pmukit_error *(*collect)(const struct backend *backend, struct counter_set *set,
	                                bool has_failed);
};

extern const struct backend kernel_backend;
/* For when perf_event_open() itself would be fatal: denies every counter. */
extern const struct backend forbidden_backend;
