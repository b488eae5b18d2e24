/* A count or a metric, with what it takes to judge it. */
#ifndef PMUKIT_VALUE_H
#define PMUKIT_VALUE_H

#include <pmukit/error.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add statuses. */
enum pmukit_status {
	PMUKIT_MEASURED = 1,
	PMUKIT_SCALED = 2, /* Counted for part of the time, and extrapolated. */
	PMUKIT_NEVER_RAN = 3,
	PMUKIT_UNAVAILABLE = 4,
	PMUKIT_ZERO_DENOMINATOR = 5, /* A metric divides by something that was 0. */
	PMUKIT_SIMULATED = 6,        /* Only the command gives these, with --simulate. */
};

enum pmukit_threshold {
	PMUKIT_THRESHOLD_UNKNOWN =
		0, /* It has none, or that needs an event that was not counted. */
	PMUKIT_THRESHOLD_UNDER = 1,
	PMUKIT_THRESHOLD_OVER = 2, /* By the vendor's rule, this metric deserves attention. */
};

/* The library makes it, and later releases may add members at its end. */
struct pmukit_value {
	const char *name; /* It gains ":u" if only user code could be counted. */
	const char *unit; /* Of `value`; may be "". */
	enum pmukit_status status;
	double value;       /* NaN if there is none. */
	uint64_t count;     /* An event's value as the kernel counts it: clocks in nanoseconds. */
	double coverage;    /* The share of the time that was counted, from 0 to 1. */
	const char *reason; /* Why there is no value: cause, then fix. NULL if there is one. */
	const char *note;   /* What to know about the value, or NULL. */
	double scale;       /* An event's `value` is its `count` times this. */
	unsigned level;     /* A metric's depth in the topdown tree, from 1; otherwise 0. */
	enum pmukit_threshold threshold;
};

/* As `pmukit stat` prints it: "measured", "never-ran" and so on. */
PMUKIT_API const char *pmukit_status_name(enum pmukit_status status);

#ifdef __cplusplus
}
#endif

#endif
