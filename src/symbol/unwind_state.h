/* A thread's registers and copied stack part-way through unwinding, and expressions over them. */
#pragma once

#include "base/macros.h"
#include "symbol/unwind_abi.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <endian.h>
#include <string.h>

struct unwind_state {
	const struct unwind_abi *abi;
	uint64_t registers[REGISTER_LIMIT];
	uint64_t known; /* A bit for each register. */
	const uint8_t *stack;
	uint64_t stack_address, stack_size;
	/* A word that starts below this offset is whole, and is as the host has it. May be 0. */
	uint64_t native_words_end;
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
static inline bool unwind_read_word(const struct unwind_state *state, uint64_t address,
                                    uint64_t *value)
{
	uint64_t offset = address - state->stack_address;
	uint32_t narrow;

	if (offset >= state->stack_size || state->stack_size - offset < state->abi->word_size)
		return false;
	if (state->abi->word_size == sizeof(narrow)) {
		memcpy(&narrow, state->stack + offset, sizeof(narrow));
		*value = state->big_endian ? be32toh(narrow) : le32toh(narrow);
	} else {
		memcpy(value, state->stack + offset, sizeof(*value));
		*value = state->big_endian ? be64toh(*value) : le64toh(*value);
	}
	return true;
}

struct expression {
	const Dwarf_Op *operations;
	int32_t offset;
	uint16_t count; /* Of the operations. 0 if there is no expression. */
	/* Nearly all are one of two sums, which keep no operations. */
	enum __attribute__((packed)) {
		EXPRESSION_GENERAL,
		EXPRESSION_FROM_FRAME,    /* The frame's address plus `offset`. */
		EXPRESSION_FROM_REGISTER, /* The register `base` plus `offset`. */
	} form;
	uint8_t base;
};

/* These fail if they need a register or memory that is not known, or are malformed. */
bool expression_run(const struct unwind_state *state, struct expression expression,
                    uint64_t frame_address, uint64_t *result);

static inline bool expression_compute(const struct unwind_state *state,
                                      const struct expression *expression, uint64_t frame_address,
                                      uint64_t *result)
{
	uint64_t base = frame_address;

	if (expression->form == EXPRESSION_GENERAL)
		return expression_run(state, *expression, frame_address, result);
	if (expression->form == EXPRESSION_FROM_REGISTER &&
	    !unwind_register(state, expression->base, &base))
		return false;
	*result = (base + (uint64_t)expression->offset) & BITS(0, 8 * state->abi->word_size - 1);
	return true;
}

/* The value in the place that a register's rule describes. */
static inline bool expression_fetch(const struct unwind_state *state,
                                    const struct expression *expression, uint64_t frame_address,
                                    uint64_t *value)
{
	if (!expression_compute(state, expression, frame_address, value))
		return false;

	uint8_t last =
		expression->operations ? expression->operations[expression->count - 1].atom : 0;

	return last == DW_OP_stack_value || last == DW_OP_regx ||
	       unwind_read_word(state, *value, value);
}
