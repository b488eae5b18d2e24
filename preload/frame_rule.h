/* How to get from a return address to the next one on x86-64, from .eh_frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frame_rule {
	/* The caller's stack pointer is this far above the stack or frame pointer. */
	uint64_t frame_size;
	bool uses_frame_pointer;
	uint64_t saved_frame_pointer; /* How far below that it lies; 0 if it is unchanged. */
};

/* False at the outermost frame, and where the rule is missing or needs an expression. */
bool frame_rule_find(uintptr_t return_address, struct frame_rule *rule);
