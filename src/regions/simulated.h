/* Under `--simulate --regions`, a thread tells Valgrind when to count it. */
#pragma once

#include "regions/thread.h"

/* The names of the regions to count, with commas between them. Empty means all. */
#define SIMULATED_REGIONS_VARIABLE "PMUKIT_SIMULATED_REGIONS"
/* In Valgrind's log. It can switch counting on only for the thread that asks. */
#define SIMULATED_ALL_THREADS_MARK "pmukit: a region is of all threads"

/* Whether the thread is in one of the named regions, at any depth. */
bool simulated_region_is_open(const struct region_thread *thread, const char *names);
/* A thread is counted while it has had more calls with true than with false. */
void simulated_count_thread(const struct region_thread *thread, bool is_counted);
