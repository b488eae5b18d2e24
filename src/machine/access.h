/* What stands between this process and the counters, in words for the user. */
#pragma once

#include "machine/machine.h"

struct access {
	int paranoid;         /* kernel.perf_event_paranoid */
	bool has_perf_events; /* The kernel was built with them. */
	bool privileged;      /* CAP_PERFMON or CAP_SYS_ADMIN, in the first user namespace. */
	bool seccomp;         /* A filter is installed. */
	bool nmi_watchdog;
};

void access_read(struct machine *machine, struct access *access);

/* What an event that was refused with EACCES or EPERM had asked for. */
enum access_need {
	NEED_OWN_USER_CODE,
	NEED_KERNEL,
	NEED_OTHER_TASK,
	NEED_SYSTEM_WIDE,
};

/* Each appends one line with no line end: the cause, then the fix. */
void access_explain_denial(const struct access *access, enum access_need need, struct text *text);
void machine_explain_missing_pmu(struct machine *machine, struct text *text);
