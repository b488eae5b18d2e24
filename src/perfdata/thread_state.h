/* What a thread is doing, as far as wall-clock time goes. */
#pragma once

#include "base/macros.h"

/* Recordings hold these numbers: only add to them. */
enum thread_state {
	THREAD_RUNNING,
	THREAD_RUNNABLE, /* Waiting for a CPU. The rest are blocked. */
	THREAD_OTHER,
	THREAD_LOCK,
	THREAD_DISK,
	THREAD_NETWORK, /* Or a pipe. */
	THREAD_SLEEP,
	THREAD_PAGE_FAULT,
	THREAD_POLL, /* Shown as the network, unless its callers say that it waits for a lock. */
	THREAD_STATES,
};

/*
 * `record --off-cpu` writes what it saw in /proc as samples of a dummy event of this name, which
 * the kernel never opens. A sample's address is the thread's state, and its config1 is the version.
 */
#define THREAD_STATE_EVENT "thread-state"
#define THREAD_STATE_VERSION 1

/* The address in a sample of no thread. */
enum recording_mark {
	MARK_END,    /* Up to here, the threads that are left stay as they are. */
	MARK_PAUSED, /* Switches are still recorded, but their time does not count. */
	MARK_RESUMED,
};

const char *thread_state_name(enum thread_state state);
/* A bit for each state with that name; "blocked" has several. 0 if there is none. */
unsigned thread_states_named(const char *name);
/* What a thread that is blocked in this function of the kernel waits for; THREAD_OTHER if unclear.
 */
enum thread_state thread_state_in_kernel(const char *function);
