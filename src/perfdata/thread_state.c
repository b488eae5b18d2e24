#include "perfdata/thread_state.h"

#include "base/scan.h"
#include <string.h>

static const char *const names[THREAD_STATES] = {
	[THREAD_RUNNING] = "running", [THREAD_RUNNABLE] = "runnable",
	[THREAD_OTHER] = "other",     [THREAD_LOCK] = "lock",
	[THREAD_DISK] = "disk",       [THREAD_NETWORK] = "network",
	[THREAD_SLEEP] = "sleep",     [THREAD_PAGE_FAULT] = "page-fault",
	[THREAD_POLL] = "network",
};

const char *thread_state_name(enum thread_state state)
{
	return names[state];
}

unsigned thread_states_named(const char *name)
{
	unsigned states = 0;

	for (unsigned state = 0; state < THREAD_STATES; state++)
		if (name_equal(name, names[state]) ||
		    (state > THREAD_RUNNABLE && name_equal(name, "blocked")))
			states |= 1U << state;
	return states;
}

enum thread_state thread_state_in_kernel(const char *function)
{
	/* The first that fits. A part is matched from the start of a word, so "lock" is not
	 * "block". */
	static const struct {
		enum thread_state state;
		const char *parts[14];
	} causes[] = {
		{ THREAD_PAGE_FAULT,
		  { "page_fault", "handle_mm_fault", "mem_abort", "dat_exception" } },
		{ THREAD_LOCK,
		  { "futex", "mutex_lock", "rwsem", "semtimedop", "flock", "setlk", "locks_lock",
		    "down_common" } },
		{ THREAD_SLEEP, { "nanosleep", "nsleep", "msleep", "timerfd_read" } },
		{ THREAD_DISK,
		  { "io_schedule", "folio_wait", "wait_on_page", "wait_on_buffer", "jbd2", "blk_",
		    "bio_wait", "fsync", "sync_file", "balance_dirty", "xlog", "getevents",
		    "wait_for_completion_io" } },
		{ THREAD_NETWORK,
		  { "pipe_", "sk_wait", "sk_stream_wait", "skb_wait", "sock_", "unix_", "tcp_",
		    "udp_", "inet_", "eventfd_read", "fifo_open" } },
		{ THREAD_POLL,
		  { "ep_poll", "epoll_", "do_poll", "sys_poll", "do_select", "sys_select",
		    "poll_schedule" } },
	};

	array_for_each(cause, causes)
		for (const char *const *part = cause->parts; *part; part++)
			for (const char *at = function; (at = strstr(at, *part)); at++)
				if (at == function || at[-1] == '_')
					return cause->state;
	return THREAD_OTHER;
}
