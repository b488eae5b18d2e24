/*
 * What registers held earlier, from what they hold now. A run of instructions becomes a graph of
 * values; those still in a register are known, and the rest follow where an operation can be done
 * again or undone. Memory is not in a sample, so nothing is known of a load.
 */
#pragma once

#include "base/vector.h"
#include "recovery/x86_decode.h"

#define X86_LONGEST_RUN 24
#define X86_MOST_VALUES 256

typedef uint8_t x86_value;

struct x86_node {
	enum x86_operation operation;
	x86_value left, right;
	uint8_t known_bits; /* How many of the low ones. */
	bool is_constant;
	uint64_t constant;
};

struct x86_values {
	struct x86_node nodes[X86_MOST_VALUES];
	size_t count;
	x86_value registers[X86_REGISTERS];
};

/* A line of the program that computes values for each sample. */
struct x86_deduction {
	enum x86_operation operation; /* X86_OPAQUE takes the constant. */
	x86_value result, left, right;
	uint64_t constant;
};

struct x86_deductions VECTOR_OF(struct x86_deduction);

/* The first values are the registers at the start of the run. */
enum {
	X86_LOAD_BIAS = X86_REGISTERS,
	X86_ZERO
};

void x86_values_start(struct x86_values *values);
/* At most X86_LONGEST_RUN times. */
void x86_values_run(struct x86_values *values, const struct x86_instruction *instruction);
/* Takes the registers as known, and appends how to compute what follows from them. */
MUST_CHECK struct pmukit_error *x86_values_solve(struct x86_values *values,
                                                 struct x86_deductions *deductions);
/* Drops what neither of two values depends on. */
void x86_deductions_prune(struct x86_deductions *deductions, x86_value first, x86_value second);
void x86_deductions_compute(const struct x86_deductions *deductions,
                            uint64_t numbers[X86_MOST_VALUES]);
