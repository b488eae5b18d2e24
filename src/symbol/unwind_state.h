/* A thread's registers and copied stack part-way through unwinding, and expressions over them. */
#pragma once

#include "base/macros.h"
#include "symbol/unwind_abi.h"
#include <elfutils/libdw.h>

struct unwind_state {
	const struct unwind_abi *abi;
	uint64_t registers[REGISTER_LIMIT];
	uint64_t known; /* A bit for each register. */
	const uint8_t *stack;
	uint64_t stack_address, stack_size;
	bool big_endian;
};

static inline bool unwind_register(const struct unwind_state *state, uint8_t number,
                                   uint64_t *value)
{
	if (number >= REGISTER_LIMIT || !(state->known & BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

/* False if the word is not in the copied stack. */
bool unwind_read_word(const struct unwind_state *state, uint64_t address, uint64_t *value);

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

/* These fail if they need a register or memory that is not known, or are malformed. */
bool expression_compute(const struct unwind_state *state, struct expression expression,
                        uint64_t frame_address, uint64_t *result);
/* The value in the place that a register's rule describes. */
bool expression_fetch(const struct unwind_state *state, struct expression expression,
                      uint64_t frame_address, uint64_t *value);
