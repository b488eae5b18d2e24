/* Instructions, cut down to how they move a pointer about. Registers go by DWARF's numbers. */
#pragma once

#include "base/macros.h"
#include <libelf.h>

struct move_operand {
	enum {
		OPERAND_OTHER,
		OPERAND_REGISTER,
		OPERAND_RELATIVE, /* Memory at `offset` from the register. */
		OPERAND_FIXED,    /* Memory at the binary's own address `offset`. */
	} kind;
	unsigned number;
	uint64_t offset;
};

struct move {
	enum {
		MOVE_NONE,
		MOVE_COPY,
		MOVE_CALL,
		MOVE_BRANCH
	} kind; /* A branch may fall through. */
	unsigned length;
	uint64_t overwritten; /* A bit for each register. */
	struct move_operand from, to;
};

/* False if the machine's instructions cannot be read, or this one never goes on to the next. */
bool move_decode(Elf *elf, uint64_t address, struct move *move);
/* The register in which a function returns a pointer. False if it is not known. */
bool move_result_register(Elf *elf, unsigned *number);
