/* The machine code of a function: from embedded names, its binary, a jitdump or the kernel's
 * memory. */
#pragma once

#include "base/text.h"
#include "symbol/elf_file.h"
#include "symbol/symbols.h"

#define LARGEST_FUNCTION (16 << 20)

/* Zero it. */
struct function_code {
	struct text bytes;
	uint64_t address; /* Its symbol's start, or for a JIT where it was loaded. */
	enum arch arch;
	bool is_32_bit, big_endian;
};

/* What an instruction refers to. Any of it may be NULL. */
struct operand_names {
	struct location target; /* Of a jump or call out of its function. */
	struct symbol *variable;
	const char *field;
};

/* The error says why the code cannot be had, and what to do. */
MUST_CHECK struct pmukit_error *function_code_read(struct symbol_store *store,
                                                   struct binary *binary,
                                                   const struct symbol *symbol,
                                                   struct function_code *code);

/* The same for many functions of one binary, whose file then stays open. Zero the rest. */
struct code_reader {
	struct symbol_store *store;
	struct binary *binary;
	bool is_open;
	struct elf_file file;
	uint64_t shift; /* From the binary's own addresses to the file's. */
};

void code_reader_close(struct code_reader *reader);
MUST_CHECK struct pmukit_error *code_reader_read(struct code_reader *reader,
                                                 const struct symbol *symbol,
                                                 struct function_code *code);
