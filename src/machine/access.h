/* What stands between this process and the counters, in words for the user. */
#pragma once

#include "machine/diagnosis.h"
#include "machine/machine.h"

struct access {
	int paranoid;         /* kernel.perf_event_paranoid */
	bool has_perf_events; /* The kernel was built with them. */
	bool privileged;      /* CAP_PERFMON or CAP_SYS_ADMIN, in the first user namespace. */
	bool administrator;   /* CAP_SYS_ADMIN there, which levels above 2 ask for. */
	bool may_lock_memory; /* CAP_IPC_LOCK there. */
	bool user_namespace;  /* In one, where capabilities do not reach the counters. */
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

/* Whether the paranoid level and the capabilities allow it. Other guards may still refuse. */
bool access_permits(const struct access *access, enum access_need need);

void access_diagnose_denial(const struct access *access, enum access_need need,
                            struct diagnosis *diagnosis);
void access_diagnose_seccomp(struct diagnosis *diagnosis);
void machine_diagnose_missing_pmu(struct machine *machine, struct diagnosis *diagnosis);

/* These append the diagnosis as one line. */
void access_explain_denial(const struct access *access, enum access_need need, struct text *text);
void machine_explain_missing_pmu(struct machine *machine, struct text *text);
