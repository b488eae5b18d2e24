/* The whole machine or one cgroup. Its totals outlast its counters, which can be opened again. */
#pragma once

#include "base/clock.h"
#include "export/host.h"
#include "export/recent.h"
#include "export/totals.h"
#include <sys/types.h>

/* Zero-initialise it. */
struct watch {
	struct text cgroup_label; /* Empty for the whole machine. */
	ino_t inode;              /* Tells a cgroup from an earlier one of the same name. */
	bool is_open;
	uint64_t read_at;
	struct pass pass;
	struct export_totals totals;
	struct recent recent;
};

/* `cgroup_fd` is -1 for the whole machine. The watch must be closed before the host is. */
MUST_CHECK struct pmukit_error *watch_open(struct watch *watch, const struct export_host *host,
                                           int cgroup_fd);
/* Takes in what was counted since the last read, and adds the gauges to the scrape. */
MUST_CHECK struct pmukit_error *watch_read(struct watch *watch, const struct export_host *host,
                                           size_t window_length, struct scrape *scrape);
void watch_close(struct watch *watch);
void watch_free(struct watch *watch);
