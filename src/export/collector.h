/* Keeps a watch on whatever there is to count, as CPUs and cgroups come and go. */
#pragma once

#include "export/watch.h"

struct collector_settings {
	struct measure_options measure;
	struct string_vector patterns; /* Of cgroups; with none, the whole machine is counted. */
	int interval_ms, keep_seconds;
	size_t window_length; /* In intervals. */
};

struct collector {
	const struct collector_settings *settings;
	struct export_host host;
	int cgroup_root_fd;
	size_t descriptor_limit, skipped_cgroups;
	size_t client_limit; /* The descriptors that counting leaves to them. */
	VECTOR(struct watch) watches;
};

#define COLLECTOR_INIT \
	{ \
		.cgroup_root_fd = -1 \
	}

MUST_CHECK struct pmukit_error *collector_start(struct collector *collector,
                                                const struct collector_settings *settings);
/* Ends an interval, and fills an empty scrape. */
MUST_CHECK struct pmukit_error *collector_collect(struct collector *collector,
                                                  struct scrape *scrape);
void collector_free(struct collector *collector);
