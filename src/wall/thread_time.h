/*
 * One thread's time, charged to stacks. Running time goes to the next sample. A wait has the stack
 * that was seen at its start or during it, or else that of the thread's latest wait of a similar
 * length.
 */
#pragma once

#include "profile/tally.h"

struct waker {
	const char *comm, *stack; /* NULL if it is not known. */
	int32_t tid;
};

struct seen_stack {
	struct count_key key;
	enum thread_state state;
	bool is_known;
	bool is_from_proc;
};

/* Time of one kind, which waits for a stack or for the end of its slice. */
struct time_account {
	struct seen_stack stack;
	struct waker waker;
	uint64_t slice, nanoseconds;
};

/* By powers of two, from a microsecond. */
#define WAIT_LENGTHS 24

struct thread_time {
	int32_t pid, tid;
	const char *comm, *cgroup;
	enum thread_state
		state; /* Running, runnable or, until the cause is settled, THREAD_OTHER. */
	uint64_t since;
	struct seen_stack seen; /* In this wait, or at the switch that is about to begin one. */
	struct seen_stack preempted; /* The latest at which that was seen to happen. */
	uint64_t woken;              /* When this wait was ended; 0 if that is not known. */
	struct waker waker;
	struct time_account running, runnable, waits[WAIT_LENGTHS];
	/* Slices that ended before any wait had a stack. */
	VECTOR(struct time_account) early_waits;
	uint64_t life, time_running;
	VECTOR(uint64_t) delays;
};

/* Set the first two members and zero the rest. */
struct timekeeper {
	struct tally *tally;
	bool by_waker;
	bool is_paused; /* No time counts. */
	/* Of the time off a CPU: all, that with a stack from /proc, with a borrowed one, and with
	 * none. */
	uint64_t off_cpu, from_proc, borrowed, without_stack;
	struct word_table
		waker_stacks; /* The latest, by the stack that was woken and the waker's name. */
};

/* Ends the span that the thread is in. */
MUST_CHECK struct pmukit_error *thread_time_change(struct timekeeper *keeper,
                                                   struct thread_time *thread,
                                                   enum thread_state state, uint64_t time);
/* For a thread that is running. */
MUST_CHECK struct pmukit_error *thread_time_sample(struct timekeeper *keeper,
                                                   struct thread_time *thread,
                                                   const struct count_key *stack, uint64_t time);
/* Charges all up to that time with the best stacks there are, and forgets those. */
MUST_CHECK struct pmukit_error *thread_time_settle(struct timekeeper *keeper,
                                                   struct thread_time *thread, uint64_t time);
/* For a span whose time is not known, only its length. */
MUST_CHECK struct pmukit_error *thread_time_add(struct timekeeper *keeper,
                                                struct thread_time *thread,
                                                const struct seen_stack *stack, uint64_t time,
                                                uint64_t nanoseconds);
