/*
 * Prints a line a round, in nanoseconds: a region's begin and end, a counter set's read, and a bare
 * read of the same group.
 */
#include "base/macros.h"
#include "count/syscall.h"
#include <pmukit/pmukit.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>

#define ROUNDS 201
#define CALLS 2000

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "cannot %s\n", what);
		exit(1);
	}
}

static int open_bare(uint64_t config, int leader)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.disabled = leader < 0,
		.exclude_kernel = 1,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
		               PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = perf_open(&attr, 0, 0, -1, leader, 0);

	require(fd >= 0, "open an event");
	return fd;
}

static double time_regions(struct pmukit_regions *regions)
{
	double start = now();

	for (int i = 0; i < CALLS; i++)
		require(!pmukit_region_begin(regions, "empty") &&
		                !pmukit_region_end(regions, "empty"),
		        "count a region");
	return (now() - start) / CALLS;
}

static double time_set(struct pmukit_counters *counters)
{
	struct pmukit_count counts[2];
	double start = now();

	for (int i = 0; i < CALLS; i++)
		require(!pmukit_counters_read(counters, counts, 2), "read the set");
	return (now() - start) / CALLS;
}

static double time_reads(int leader)
{
	uint64_t words[5];
	double start = now();

	for (int i = 0; i < CALLS; i++)
		require(read(leader, words, sizeof(words)) == sizeof(words), "read the group");
	return (now() - start) / CALLS;
}

int main(void)
{
	struct pmukit_regions_options options = { .size = sizeof(options),
		                                  .events = "task-clock:u,page-faults:u" };
	struct pmukit_counters_options set = { .size = sizeof(set), .events = options.events };
	struct pmukit_counters *counters;
	struct pmukit_regions *regions;
	int leader = open_bare(PERF_COUNT_SW_TASK_CLOCK, -1);

	open_bare(PERF_COUNT_SW_PAGE_FAULTS, leader);
	require(!ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), "start the group");
	require(!pmukit_regions_open(&options, &regions), "open the regions");
	require(!pmukit_counters_open(&set, &counters) && !pmukit_counters_start(counters),
	        "start the set");
	for (int round = 0; round < ROUNDS; round++)
		printf("%.1f %.1f %.1f\n", time_regions(regions), time_set(counters),
		       time_reads(leader));
	pmukit_counters_free(counters);
	pmukit_regions_free(regions);
	return 0;
}
