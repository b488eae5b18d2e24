/* Where and why a thread is blocked, from /proc. It is never stopped. */
#pragma once

#include "perfdata/thread_state.h"

#define BLOCKED_STACK_BYTES 16384

struct blocked_thread {
	enum thread_state state; /* THREAD_RUNNING stands for waiting for a CPU as well. */
	uint64_t time;           /* At which the rest held. */
	uint64_t ip, sp;         /* 0 if they cannot be read. */
	bool is_denied;
	size_t stack_size;
	uint8_t stack[BLOCKED_STACK_BYTES];
};

/* False if the thread has ended, or it moved on while it was read. */
bool blocked_thread_read(int pid, int tid, int clock, struct blocked_thread *thread);
