/* Opens one event and sees whether it really counts or samples. */
#pragma once

#include "base/macros.h"
#include <linux/perf_event.h>

struct trial {
	enum {
		TRIAL_WORKED,
		TRIAL_NOT_OPENED,
		TRIAL_NOT_MAPPED, /* Its ring buffer was refused. */
		TRIAL_SILENT,     /* It opened, but gave no count or no sample. */
	} outcome;
	int error_number;
};

/* On the calling thread if `cpu` is -1. Any event but a tracepoint must then show activity. */
struct trial trial_run(const struct perf_event_attr *attr, int cpu);

#define SECCOMP_KILLS \
	"a seccomp filter kills whoever calls perf_event_open; allow that call in the filter " \
	"(see pmukit doctor)"

/* Whether a seccomp filter kills whoever calls perf_event_open(). It asks in a child process. */
bool trial_is_killed_by_seccomp(void);
