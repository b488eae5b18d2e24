/*
 * Counting named regions of the calling program.
 *
 * Threads: each thread has its own counters, opened by its first pmukit_region_begin() and closed
 * when it exits; its totals stay. Any thread may call any function at any time, except
 * pmukit_regions_free(). None may be called from a signal handler.
 *
 * fork(): the child may go on using the handle. It starts with no totals and no open region, and
 * opens counters of its own.
 */
#ifndef PMUKIT_REGIONS_H
#define PMUKIT_REGIONS_H

#include <pmukit/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmukit_regions;
struct pmukit_regions_totals;

enum pmukit_regions_flag {
	PMUKIT_REGIONS_FORCE_READ = 1, /* Use read() even where the counter instruction works. */
	/*
	 * A region counts the whole process, with the threads and processes that it starts later,
	 * and not only the calling thread. It is for one thread that hands work to others: regions
	 * that two threads have open at once would each count the work of both.
	 */
	PMUKIT_REGIONS_ALL_THREADS = 4,
};

/*
 * Zero it and set `size` to its sizeof. With neither events nor metrics, the regions count the -e
 * and -M of the `pmukit stat` that runs the program, or else task-clock, page-faults, cycles and
 * instructions.
 */
struct pmukit_regions_options {
	size_t size;
	const char *events;  /* As for `pmukit stat -e`. */
	const char *metrics; /* As for `pmukit stat -M`. */
	uint64_t flags;
};

/*
 * Accepts NULL options. An unknown name is an error. An event that cannot be counted here is not:
 * its totals give the reason.
 */
PMUKIT_API struct pmukit_error *pmukit_regions_open(const struct pmukit_regions_options *options,
                                                    struct pmukit_regions **regions);
/*
 * Accepts NULL. Under `pmukit stat`, this hands over the totals. No other thread that has used the
 * handle may be using it or exiting meanwhile.
 */
PMUKIT_API void pmukit_regions_free(struct pmukit_regions *regions);

/*
 * A region is a name inside the region that the thread has open, and includes what is nested in it.
 * The name is copied. A thread may have 4096 regions, 128 deep, with paths of up to 4096 bytes;
 * past that is PMUKIT_LIMIT.
 *
 * Once a thread has used a region, a begin or end that succeeds allocates nothing and takes no
 * lock. One that fails changes nothing.
 */
PMUKIT_API struct pmukit_error *pmukit_region_begin(struct pmukit_regions *regions,
                                                    const char *name);
/* PMUKIT_INVALID unless `name` is that of the calling thread's innermost open region. */
PMUKIT_API struct pmukit_error *pmukit_region_end(struct pmukit_regions *regions, const char *name);

/* Later releases may add statuses. Exactly those with a value have no `reason`. */
enum pmukit_region_status {
	PMUKIT_REGION_MEASURED = 1,
	PMUKIT_REGION_SCALED = 2, /* Counted for part of the region's time, and extrapolated. */
	PMUKIT_REGION_NEVER_RAN = 3,
	PMUKIT_REGION_UNAVAILABLE = 4,
	PMUKIT_REGION_ZERO_DENOMINATOR = 5, /* A metric divides by something that was 0. */
};

/* The library makes the next two structs, and later releases may add members at their ends. */
struct pmukit_region_value {
	const char *name; /* It gains ":u" if only user code could be counted. */
	const char *unit; /* Of `value`; may be "". */
	enum pmukit_region_status status;
	double value;       /* NaN if there is none. */
	uint64_t count;     /* An event's value as the kernel counts it: clocks in nanoseconds. */
	double coverage;    /* The share of the region's time that was counted, from 0 to 1. */
	const char *reason; /* Why there is no value, or NULL. */
};

struct pmukit_region_total {
	const char *name;
	const char *path;      /* The names from the outermost region inwards, joined by '/'. */
	unsigned depth;        /* 0 for an outermost region. */
	int thread;            /* The kernel's thread id, or 0 in the sum over threads. */
	uint64_t calls;        /* Those that have ended. No other is in the values. */
	uint64_t direct_calls; /* Those for which the counter instruction read all the hardware. */
};

/* A copy of the totals so far. It may outlive the handle, and owns all that is got from it. */
PMUKIT_API struct pmukit_error *pmukit_regions_read(struct pmukit_regions *regions,
                                                    struct pmukit_regions_totals **totals);
/* Accepts NULL. */
PMUKIT_API void pmukit_regions_totals_free(struct pmukit_regions_totals *totals);

/* Each of these returns NULL for an index past the last. */

/* A region, summed over threads. Each comes before those nested in it. */
PMUKIT_API const struct pmukit_region_total *
pmukit_regions_total(const struct pmukit_regions_totals *totals, size_t index);
/* One thread's part of a sum. */
PMUKIT_API const struct pmukit_region_total *
pmukit_region_thread(const struct pmukit_region_total *total, size_t index);
/* The events in the order named, one for each PMU that has it, then those that metrics need. */
PMUKIT_API const struct pmukit_region_value *
pmukit_region_event(const struct pmukit_region_total *total, size_t index);
PMUKIT_API const struct pmukit_region_value *
pmukit_region_metric(const struct pmukit_region_total *total, size_t index);

#ifdef __cplusplus
}
#endif

#endif
