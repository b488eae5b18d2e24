/* Records on their way to the file: they are counted, and the files that they map identified. */
#pragma once

#include "base/intern.h"
#include "perfdata/writer.h"
#include <time.h>

struct record_totals {
	uint64_t samples;
	uint64_t lost;    /* Records that found a buffer full. */
	uint64_t dropped; /* Samples that the kernel or the hardware gave up for another cause. */
	uint64_t throttles;
	size_t largest_record;
};

struct intake {
	struct writer *writer;
	time_t start_time;
	struct record_totals totals;
	struct intern_table seen_files;
};

/* Whole, aligned records. */
MUST_CHECK struct pmukit_error *intake_add(struct intake *intake, const char *records, size_t size);
