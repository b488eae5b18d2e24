/* The call frame information of one address, copied out of libdw once. */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/unwind_state.h"

struct register_rule {
	uint8_t number;
	struct expression place;
};

struct frame_rules {
	bool is_outermost;
	bool is_signal_frame;
	struct expression frame_address;
	struct expression return_address; /* Empty while it is still in `return_register`. */
	uint8_t return_register;
	/* The return address and all else lie between these offsets from the frame's address. */
	bool is_all_in_frame;
	int32_t lowest_offset, highest_offset;
	uint8_t saved_count;
	struct register_rule saved[]; /* Other registers keep their values. */
};

/* `*rules` is NULL if neither .eh_frame nor .debug_frame covers the binary's address. */
MUST_CHECK struct pmukit_error *frame_rules_at(struct debug_info *debug,
                                               const struct unwind_abi *abi, struct binary *binary,
                                               uint64_t address, const struct frame_rules **rules);
