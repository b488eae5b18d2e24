/* The regions that the workload counted in itself with libpmukit. */
#pragma once

#include "base/notice.h"
#include "measure/measurement.h"
#include "regions/report.h"
#include <pmukit/value.h>

struct region_row {
	int pid;
	const char *path;
	uint64_t calls;
	bool opens_report, opens_region, is_metric;
	struct pmukit_value value;
};

struct region_inbox {
	int fd; /* -1 if there is no workload, or the kernel is too old. */
	/* What region_inbox_read() found. The strings point into `contents`. */
	char *contents;
	VECTOR(struct region_row) rows;
	VECTOR(int) started, finished; /* Process ids, one for each handle. */
	struct notices notices;        /* Of regions that are not among the rows. */
};

#define REGION_INBOX_INIT \
	{ \
		.fd = -1 \
	}

/* Tells workloads, through the environment, where to report and what stat counts. */
MUST_CHECK struct pmukit_error *region_inbox_open(struct region_inbox *inbox,
                                                  const struct measure_options *options);
void region_inbox_free(struct region_inbox *inbox);
/* Forgets what earlier runs reported. */
MUST_CHECK struct pmukit_error *region_inbox_clear(struct region_inbox *inbox);
MUST_CHECK struct pmukit_error *region_inbox_read(struct region_inbox *inbox);
