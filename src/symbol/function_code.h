/* The machine code of a function. */
#pragma once

#include "base/text.h"
#include "symbol/symbols.h"

#define LARGEST_FUNCTION (16 << 20)

/* Zero it. */
struct function_code {
	struct text bytes;
	uint64_t address; /* Where it ran, if that matters: its symbol's start, or a JIT's address.
	                   */
	enum arch arch;
	bool is_32_bit, big_endian;
};

/* The error says why the code cannot be had, and what to do. */
MUST_CHECK struct pmukit_error *function_code_read(struct symbol_store *store,
                                                   struct binary *binary,
                                                   const struct symbol *symbol,
                                                   struct function_code *code);
