/* An x86-64 instruction, reduced to what address recovery needs. Only its source knows Zydis. */
#pragma once

#include "base/macros.h"

/* Registers go by their number in the encoding: ax, cx, dx, bx, sp, bp, si, di, r8 to r15. */
enum {
	X86_RAX,
	X86_RCX,
	X86_RDX,
	X86_RSP = 4,
	X86_RBP,
	X86_RSI,
	X86_RDI,
	X86_REGISTERS = 16,
	X86_NONE = -1
};

struct x86_address {
	int8_t base, index;
	uint8_t scale;
	bool is_relative; /* To rip. The displacement is then an address of the binary's own. */
	bool is_32_bit;
	int64_t displacement;
};

struct x86_access {
	enum {
		X86_NO_ACCESS,
		X86_ONE_ACCESS,
		X86_HIDDEN_ACCESS
	} kind;
	const char *why_hidden;
	struct x86_address address; /* From the registers as they were before the instruction. */
	uint16_t size;
	bool reads, writes, is_locked, is_repeated;
};

enum x86_operation {
	X86_OPAQUE,
	X86_MOVE,
	X86_SIGN_EXTEND,
	X86_LOAD_ADDRESS,
	X86_ADD,
	X86_SUBTRACT,
	X86_MULTIPLY,
	X86_AND,
	X86_OR,
	X86_XOR,
	X86_SHIFT_LEFT,
	X86_SHIFT_RIGHT,
	X86_SHIFT_RIGHT_SIGNED,
};

struct x86_source {
	enum {
		X86_UNKNOWN_VALUE,
		X86_REGISTER,
		X86_CONSTANT
	} kind;
	uint8_t number, bits;
	uint64_t constant;
};

/* target = left OPERATION right, cut to `bits`. */
struct x86_effect {
	enum x86_operation operation;
	uint8_t target, bits;
	struct x86_source left, right;
};

enum x86_flow {
	X86_NEXT,
	X86_BRANCH,
	X86_JUMP,
	X86_INDIRECT_JUMP,
	X86_CALL,
	X86_STOP
};

struct x86_instruction {
	uint64_t address;
	uint64_t target; /* Of a direct branch, jump or call. */
	uint8_t length;
	enum x86_flow flow;
	bool is_padding, is_comparison;
	int8_t copied;    /* A whole register that it stores or may move; otherwise X86_NONE. */
	uint16_t written; /* A bit for each register. */
	struct x86_effect effect;
	struct x86_access access; /* Of lea, only the address. */
};

/* NULL, or why this build decodes nothing. */
const char *x86_decoder_missing(void);
bool x86_decode(const uint8_t *bytes, size_t size, uint64_t address,
                struct x86_instruction *instruction);
