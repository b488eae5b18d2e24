/*
 * Prints a line a round, in nanoseconds: a region's begin and end, a counter set's read, and a bare
 * read of the same group. With an argument it counts a hardware event, whose bare read is the
 * counter instruction in the mapped page's protocol, and prints nothing where that does not work.
 */
#include "base/macros.h"
#include "count/counter_page.h"
#include "count/syscall.h"
#include <pmukit/pmukit.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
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

static int open_bare(uint32_t type, uint64_t config, int leader)
{
	struct perf_event_attr attr = {
		.type = type,
		.config = config,
		.disabled = leader < 0,
		.exclude_kernel = 1,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
		               PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return perf_open(&attr, 0, 0, -1, leader, 0);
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

static double time_set(struct pmukit_counters *counters, size_t count)
{
	struct pmukit_count counts[2];
	double start = now();

	for (int i = 0; i < CALLS; i++)
		require(!pmukit_counters_read(counters, counts, count), "read the set");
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

static double time_page(const struct perf_event_mmap_page *page)
{
	struct reading reading;
	double start = now();

	for (int i = 0; i < CALLS; i++)
		require(counter_page_read(page, &reading), "read the page");
	return (now() - start) / CALLS;
}

int main(int argc, char **argv)
{
	/* One hardware event, so that its three copies fit on any PMU. */
	bool is_hardware = argc > 1 && *argv[1];
	const char *events = is_hardware ? "branches:u" : "task-clock:u,page-faults:u";
	struct pmukit_regions_options options = { .size = sizeof(options), .events = events };
	struct pmukit_counters_options set = { .size = sizeof(set), .events = events };
	int fd = is_hardware ? open_bare(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, -1)
	                     : open_bare(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1);
	void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	bool has_started = (is_hardware ||
	                    open_bare(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, fd) >= 0) &&
	                   !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	struct pmukit_counters *counters;
	struct pmukit_regions *regions;

	if (is_hardware && (page == MAP_FAILED || !counter_page_read(page, &(struct reading){ 0 })))
		return 0;
	require(has_started, "start the group");
	require(!pmukit_regions_open(&options, &regions), "open the regions");
	require(!pmukit_counters_open(&set, &counters) && !pmukit_counters_start(counters),
	        "start the set");
	for (int round = 0; round < ROUNDS; round++)
		printf("%.1f %.1f %.1f\n", time_regions(regions),
		       time_set(counters, is_hardware ? 1 : 2),
		       is_hardware ? time_page(page) : time_reads(fd));
	pmukit_counters_free(counters);
	pmukit_regions_free(regions);
	return 0;
}
