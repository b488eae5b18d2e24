/* What the stack of a thread that leaves its CPU, or wakes another, says. */
#pragma once

#include "wall/thread_time.h"

/* Set `tally` and zero the rest. */
struct wait_stacks {
	struct tally *tally;
	VECTOR(uint8_t) frame_causes; /* By frame: see wait_stack.c. */
	struct intern_table texts;
	struct address_vector unwound;
	struct text scratch;
};

void wait_stacks_free(struct wait_stacks *stacks);

/*
 * The user's part of the stack, if there is one, with the cause that the kernel's part gives.
 * `cause` is what is known of that already, or THREAD_OTHER.
 */
MUST_CHECK struct pmukit_error *wait_stack_read(struct wait_stacks *stacks,
                                                const struct sample *sample,
                                                const struct task_view *task,
                                                enum thread_state cause, struct seen_stack *seen);
/* The innermost user functions, as "inner < outer". NULL if there are none. It lasts as `stacks`.
 */
MUST_CHECK struct pmukit_error *waker_stack_read(struct wait_stacks *stacks,
                                                 const struct sample *sample,
                                                 const struct task_view *task, const char **text);
