/* What unwinding must know of each architecture. Registers go by perf's numbers. */
#pragma once

#include "machine/arch.h"
#include <stdbool.h>
#include <stdint.h>

#define UNSAMPLED_REGISTER UINT8_MAX
#define REGISTER_LIMIT 64

/* Registers that DWARF and perf both number consecutively. */
struct register_run {
	uint8_t dwarf, perf, count;
};

/* How frames are linked in code that has no call frame information. */
struct frame_chain {
	enum {
		CHAIN_NONE,
		CHAIN_FRAME_POINTER, /* Offsets are from the frame pointer. */
		CHAIN_BACK, /* The stack pointer points at the caller's, which offsets are from. */
	} kind;
	uint8_t frame_pointer;
	int8_t saved_pointer_offset, return_offset;
	bool gives_stack_pointer;
	int8_t stack_pointer_offset;
};

struct unwind_abi {
	enum arch arch;
	uint8_t word_size;
	uint8_t program_counter, stack_pointer, link;
	uint8_t frame_address_bias; /* How far the CFA lies above the caller's stack pointer. */
	uint64_t code_address_mask; /* Clears signatures and mode bits. */
	struct frame_chain chain;
	struct register_run runs[10]; /* Ends with an empty one. */
};

/* NULL if there is none. A 64-bit kernel's 32-bit tasks have the 32-bit architecture's. */
const struct unwind_abi *unwind_abi_find(enum arch arch, bool is_32_bit);
/* UNSAMPLED_REGISTER if perf does not sample it. */
uint8_t unwind_abi_register(const struct unwind_abi *abi, uint64_t dwarf_number);
