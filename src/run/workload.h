/* The program that a command measures, and the signals that arrive meanwhile. */
#pragma once

#include "base/error.h"
#include <signal.h>
#include <sys/resource.h>

/* Tells the user something that cannot wait for the results. */
typedef PRINTF_LIKE(1, 2) void notifier(const char *format, ...);

/* What this process changes in itself to watch a workload, and gives back to each one. */
struct supervisor {
	int signal_fd;       /* Readable when supervisor_poll() has work. */
	int interruption;    /* The last signal that asked this process to stop, or 0. */
	int streams[3];      /* What a workload gets as stdin, stdout and stderr; 0 keeps ours. */
	char **environment;  /* A workload's; NULL for ours. */
	notifier *notify;    /* NULL if news is unwanted, or would fall among rows that a program
	                        reads. */
	bool takes_requests; /* Set it before the start. SIGUSR2 then sets `has_request`. */
	bool has_request;
	sigset_t original_mask;
	struct sigaction original_child_action;
	struct rlimit original_file_limit;
};

#define SUPERVISOR_INIT \
	{ \
		.signal_fd = -1 \
	}

struct workload {
	int pid;     /* 0 before it is forked and after it has ended. */
	int channel; /* Carries the word to start one way, and a failed exec's errno the other. */
	const char *name;
	bool is_released, was_sent_sigterm;
	/* The rest is set when it ends. */
	int status;     /* As a shell gives it. */
	int signal;     /* The one that killed it, or 0. */
	int exec_errno; /* Non-zero if the program never started. */
	struct rusage usage;
};

#define WORKLOAD_INIT \
	{ \
		.channel = -1 \
	}

/* The signals stay blocked for good, so that a late Ctrl-C cannot cut the results short. */
MUST_CHECK struct pmukit_error *supervisor_start(struct supervisor *supervisor);
void supervisor_free(struct supervisor *supervisor);
/* Without waiting: passes signals on to the workload, and collects it and other ended children. */
MUST_CHECK struct pmukit_error *supervisor_poll(struct supervisor *supervisor,
                                                struct workload *workload);

/* Says that a signal came before the workload was released, and returns the status for that. */
int supervisor_report_early_stop(const struct supervisor *supervisor);

/*
 * Forks a child that waits for workload_release() before it executes `argv`. It gets SIGTERM if
 * this process is killed.
 */
MUST_CHECK struct pmukit_error *workload_hold(struct workload *workload,
                                              const struct supervisor *supervisor, char **argv);
MUST_CHECK struct pmukit_error *workload_release(struct workload *workload);
/* Waits until a released workload has started, and returns 0, or else the errno of its failure. */
int workload_await_exec(const struct workload *workload);
/* Without waiting: whether a released workload is past its exec, which did not fail. */
bool workload_has_started(const struct workload *workload);
/* The status that a shell gives for a failed exec's errno. */
int workload_exec_status(int number);
/* Gives a workload that was interrupted a second in which to end. */
MUST_CHECK struct pmukit_error *workload_await_end(struct workload *workload,
                                                   struct supervisor *supervisor);
/*
 * Ends a released workload that still runs, and waits for that. It and its descendants get
 * SIGTERM, and SIGKILL if it takes too long or the user insists.
 */
MUST_CHECK struct pmukit_error *workload_terminate(struct workload *workload,
                                                   struct supervisor *supervisor);
/* Kills a workload that has not ended. */
void workload_free(struct workload *workload);
