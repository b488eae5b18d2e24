/* perf_event_open(), which libc does not wrap. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Headers before Linux 6.3 have no member for it. */
#define CONFIG3_OFFSET 128

/*
 * Returns a close-on-exec descriptor, or -errno. `attr->size` is ignored. -E2BIG means that the
 * event sets a field which this kernel is too old to know.
 */
int perf_open(const struct perf_event_attr *attr, uint64_t config3, int pid, int cpu, int group_fd,
              unsigned long flags);
