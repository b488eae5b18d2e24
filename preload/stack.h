/* The callers of an allocator. */
#pragma once

#include "heap/spool_format.h"
#include <stddef.h>

/* The registers with which a call returns. */
struct caller {
	uintptr_t address, stack_pointer, frame_pointer;
};

/* For use in the function that the program calls. */
#ifdef __x86_64__
#define CALLER \
	((struct caller){ (uintptr_t)__builtin_return_address(0), \
	                  (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void *), \
	                  *(uintptr_t *)__builtin_frame_address(0) })
#else
#define CALLER ((struct caller){ .address = (uintptr_t)__builtin_return_address(0) })
#endif

struct call_stack {
	uint64_t hash, stack_pointer;
	uint64_t frames[SPOOL_MOST_FRAMES];  /* Return addresses, innermost first. */
	uint16_t offsets[SPOOL_MOST_FRAMES]; /* Where each but the first lay, in words up the stack.
	                                      */
	uint32_t count;                      /* At least 1. */
};

void stack_walk(struct caller caller, struct call_stack *stack);
/* The hash of a stack that this thread has remembered and is on again; otherwise 0. */
uint64_t stack_recall(uintptr_t address, uintptr_t stack_pointer);
void stack_remember(struct caller caller, const struct call_stack *stack);
void stack_end_thread(void);
/* For when code is unloaded, and other code may take its addresses. */
void stack_forget(void);
