/* Machine code as text, for any architecture on any host: x86 by Zydis, and the others by Capstone.
 */
#pragma once

#include "symbol/function_code.h"

struct decoded_instruction {
	unsigned size;
	char text[160];
	uint64_t target;       /* Of a direct jump or call; otherwise 0. */
	uint64_t data_address; /* Of an operand that is relative to the instruction; otherwise 0. */
	bool never_falls_through;
};

struct disassembler;

MUST_CHECK struct pmukit_error *disassembler_create(const struct function_code *code,
                                                    struct disassembler **disassembler);
void disassembler_free(struct disassembler *disassembler);
DEFINE_AUTO_POINTER(disassembler_free, struct disassembler)

/* What cannot be decoded is shown as data, so the size is never 0. */
void disassemble(struct disassembler *disassembler, size_t offset,
                 struct decoded_instruction *instruction);
