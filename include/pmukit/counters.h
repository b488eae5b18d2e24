/*
 * A set of counters that a program starts, stops, reads and resets.
 *
 * A set belongs to one thread at a time, which need not be the one that it counts. The child of a
 * fork() may only free it.
 */
#ifndef PMUKIT_COUNTERS_H
#define PMUKIT_COUNTERS_H

#include <pmukit/value.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmukit_counters;

enum pmukit_counters_flag {
	/* Also count the threads and processes that the target starts after the set is opened. */
	PMUKIT_COUNTERS_INHERIT = 1,
	/* For a `pid` with one thread that has yet to call exec(): start counting when it does. */
	PMUKIT_COUNTERS_START_ON_EXEC = 2,
	/* An event that cannot be counted here is no error: its status and reason say so. */
	PMUKIT_COUNTERS_ALLOW_MISSING = 4,
	PMUKIT_COUNTERS_FORCE_READ = 8, /* Use read() even where the counter instruction works. */
};

/*
 * Zero it and set `size` to its sizeof. Name events, metrics or both. The target is the calling
 * thread, unless `pid`, `tid`, or `cpus` and `cgroup` say otherwise.
 */
struct pmukit_counters_options {
	size_t size;
	const char *events;  /* As for `pmukit stat -e`. libpfm4's and PAPI's names work too. */
	const char *metrics; /* As for `pmukit stat -M`. */
	uint64_t flags;
	int pid;            /* Each thread that this process has now. It may be the caller's own. */
	int tid;            /* One thread. */
	const char *cpus;   /* Whatever runs on these: "0-3,8", or "all". */
	const char *cgroup; /* Only this cgroup, such as "system.slice"; on all CPUs by default. */
};

/* The caller has arrays of these, so it never grows. */
struct pmukit_count {
	uint64_t value; /* Scaled if it took turns; 0 unless the status is measured or scaled. */
	uint64_t enabled, running; /* Nanoseconds, summed over threads, CPUs and kinds of core. */
	enum pmukit_status status;
};

/* Plans the events into groups that fit, and opens them, stopped and at 0. */
PMUKIT_API struct pmukit_error *pmukit_counters_open(const struct pmukit_counters_options *options,
                                                     struct pmukit_counters **counters);
/* Accepts NULL. */
PMUKIT_API void pmukit_counters_free(struct pmukit_counters *counters);

/* Counts add up over each start and stop until a reset, which works at any time. */
PMUKIT_API struct pmukit_error *pmukit_counters_start(struct pmukit_counters *counters);
PMUKIT_API struct pmukit_error *pmukit_counters_stop(struct pmukit_counters *counters);
PMUKIT_API struct pmukit_error *pmukit_counters_reset(struct pmukit_counters *counters);

/*
 * How many names `events` has. Each has one index, in the order named, on every machine: its count
 * is the sum over the kinds of core, the uncore units or the tracepoints that it stands for.
 */
PMUKIT_API size_t pmukit_counters_event_count(const struct pmukit_counters *counters);

/*
 * Gives the first `count` events' counts since the last reset, started or not. It allocates
 * nothing, and costs one read() for each group in each place, or for the calling thread the counter
 * instruction. More than there are is PMUKIT_INVALID.
 */
PMUKIT_API struct pmukit_error *pmukit_counters_read(struct pmukit_counters *counters,
                                                     struct pmukit_count *counts, size_t count);

/* Reads too, and brings the values below up to date. The earlier ones become invalid. */
PMUKIT_API struct pmukit_error *pmukit_counters_evaluate(struct pmukit_counters *counters);
/*
 * Both return NULL for an index past the last. Before any evaluation the values have their names,
 * units and scales, and never ran or are unavailable. A hybrid CPU has each metric for each kind of
 * core.
 */
PMUKIT_API const struct pmukit_value *pmukit_counters_event(const struct pmukit_counters *counters,
                                                            size_t index);
PMUKIT_API const struct pmukit_value *pmukit_counters_metric(const struct pmukit_counters *counters,
                                                             size_t index);

#ifdef __cplusplus
}
#endif

#endif
