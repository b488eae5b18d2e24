/* Logging allocations from inside the program. No call changes errno. */
#pragma once

#include "base/macros.h"
#include "stack.h"

#define EXPORT __attribute__((visibility("default")))

/*
 * A block's life in the log lies within its real one, which orders a reuse by another thread: take
 * the time of a free before the allocator has the block, and log an allocation after it returns.
 */
uint64_t log_now(void);
/* A `struct caller` would go through memory, and reading it back stalled every call. */
void log_allocation(const void *block, size_t size, uintptr_t address, uintptr_t stack_pointer,
                    uintptr_t frame_pointer);
void log_free(const void *block, uint64_t time);
void log_free_now(const void *block);

/*
 * Allocators call each other, as new calls malloc, and only the outermost call is logged. Every
 * return clears the mark, so it is clear by the time that a failed new throws.
 */
extern __thread bool is_forwarding;

/* Returns whether this is the outermost call. */
static inline bool forwarding_begin(void)
{
	bool is_outermost = !is_forwarding;

	is_forwarding = true;
	return is_outermost;
}

static inline void *forwarding_end(bool is_outermost, void *block, size_t size,
                                   struct caller caller)
{
	is_forwarding = false;
	if (is_outermost && block)
		log_allocation(block, size, caller.address, caller.stack_pointer,
		               caller.frame_pointer);
	return block;
}

/* Evaluates to the block that `call` allocates. For use in the function that the program calls. */
#define FORWARD_ALLOCATION(call, size) \
	({ \
		bool is_outermost_ = forwarding_begin(); \
		void *block_ = (call); \
		forwarding_end(is_outermost_, block_, size, CALLER); \
	})

#define FORWARD_FREE(call, block) \
	do { \
		if (forwarding_begin() && (block)) \
			log_free_now(block); \
		(call); \
		is_forwarding = false; \
	} while (0)

/* `call` resizes `old`, which is gone unless it fails. */
#define FORWARD_RESIZE(call, old, size) \
	({ \
		bool is_outermost_ = forwarding_begin(); \
		uint64_t time_ = (old) ? log_now() : 0; \
		void *block_ = (call); \
		if (is_outermost_ && (old) && (block_ || !(size))) \
			log_free(old, time_); \
		forwarding_end(is_outermost_, block_, size, CALLER); \
	})
