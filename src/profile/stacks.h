/* A sample's call stack, whether from frame pointers, a copied stack or branch records. */
#pragma once

#include "profile/analysis.h"

/* As the kernel writes a call chain: addresses, innermost first, with a mark before each context.
 */
struct raw_stack {
	const unaligned_u64 *words;
	size_t count;
	bool is_cut; /* Unwinding stopped before the outermost frame. */
};

/* Beside the kernel's PERF_CONTEXT_*: user addresses of call instructions, not of returns. */
#define CONTEXT_CALL_SITES ((uint64_t)-4000)

bool recording_needs_unwinding(const struct recording_header *header);
bool sample_is_unwound(const struct sample *sample);

/* The stack lives in the sample, or in `scratch` until that is used again. It may be empty. */
MUST_CHECK struct pmukit_error *
sample_stack(const struct analysis *analysis, const struct task_view *task,
             const struct sample *sample, struct address_vector *scratch, struct raw_stack *stack);

/* Set `stack` and the sample's `cpumode`, and zero the rest. */
struct stack_walk {
	struct raw_stack stack;
	uint8_t cpumode;
	uint64_t address;
	/* It lies after a call, so the call itself, which may end its function, is at `address -
	 * 1`. */
	bool is_return;

	size_t next;
	bool in_call_sites, has_frame;
};

/* Steps outwards to the next frame, or returns false. */
static inline bool stack_walk_next(struct stack_walk *walk)
{
	while (walk->next < walk->stack.count) {
		uint64_t word = walk->stack.words[walk->next++];

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			walk->address = word;
			walk->is_return = walk->has_frame && !walk->in_call_sites;
			walk->has_frame = true;
			return true;
		}
		walk->has_frame = false;
		walk->in_call_sites = word == CONTEXT_CALL_SITES;
		if (word == (uint64_t)PERF_CONTEXT_USER || walk->in_call_sites)
			walk->cpumode = PERF_RECORD_MISC_USER;
		else if (word == (uint64_t)PERF_CONTEXT_KERNEL)
			walk->cpumode = PERF_RECORD_MISC_KERNEL;
		else
			walk->cpumode = PERF_RECORD_MISC_HYPERVISOR;
	}
	return false;
}
