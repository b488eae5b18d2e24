/* What a machine lets this process measure, found by trying, and what stands in the way. */
#pragma once

#include "machine/access.h"

enum probe_kind {
	PROBE_SOFTWARE,
	PROBE_HARDWARE,
	PROBE_KERNEL,
	PROBE_SYSTEM_WIDE,
	PROBE_SAMPLING,
	PROBE_HARDWARE_SAMPLING,
	PROBE_PRECISE,
	PROBE_TRACEPOINTS,
	PROBE_KINDS,
};

enum probe_status {
	PROBE_NOT_TRIED,
	PROBE_WORKS,
	PROBE_DENIED,
	PROBE_UNSUPPORTED,
};

struct obstacle {
	const char *name; /* Its kind, for scripts: "paranoid", "seccomp" and so on. */
	const char *cause;
	const char *fix; /* "" if none is known. */
};

struct probe_result {
	enum probe_status status;
	size_t obstacle; /* An index, if it is denied or unsupported. */
};

/* Zero-initialise it. Its strings live as long as the machine. */
struct probe_report {
	struct access access;
	int mlock_kb;      /* kernel.perf_event_mlock_kb, or -1 if it cannot be read. */
	int precise_level; /* The highest precise_ip that gave a sample, or 0. */
	struct probe_result results[PROBE_KINDS];
	VECTOR(struct obstacle) obstacles; /* No two are the same. */
};

void probe_report_free(struct probe_report *report);

/*
 * On a live machine this opens events, for some milliseconds, and forks once if there is a seccomp
 * filter. On a copy it tries nothing, and reports the obstacles that the files show.
 */
MUST_CHECK struct pmukit_error *probe_machine(struct machine *machine, struct probe_report *report);
