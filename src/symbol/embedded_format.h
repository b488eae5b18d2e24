/*
 * Embedded names: what the binaries and the heap log answered for each sample, stored as a
 *recording's trailer. Reports then get the same answers with no binary, whatever kind of file gave
 *them.
 *
 * Numbers are 64-bit and little-endian. The version comes first, and then one zstd frame of:
 *
 *	the size of the strings, and the strings, each ended by a NUL, padded to 8 bytes
 *	for each table in turn: its number of rows, and its rows
 *
 * A string is given by its offset, and 0 is none. A binary or a symbol is given by its row.
 */
#pragma once

#include "base/text.h"
#include "symbol/symbols.h"

#define EMBEDDED_VERSION 1
#define LARGEST_EMBEDDED ((uint64_t)2 << 30)

enum embedded_table {
	EMBEDDED_BINARIES,
	EMBEDDED_SYMBOLS,
	EMBEDDED_WORDS, /* Of the stacks and the code. */
	/* From here to the accesses, rows are sorted by their first three numbers. */
	EMBEDDED_PLACES,
	EMBEDDED_LINES,
	EMBEDDED_STACKS,
	EMBEDDED_NOTICES,
	EMBEDDED_CODE, /* From here on, tables may be absent. */
	EMBEDDED_OPERANDS,
	EMBEDDED_ACCESSES,
	EMBEDDED_ACCESS_KINDS,
	EMBEDDED_RECORDS,
	EMBEDDED_MEMBERS,
	EMBEDDED_TABLE_COUNT
};

struct embedded_binary {
	uint64_t key; /* The string from embedded_binary_key(). */
	uint64_t is_stripped;
};

#define SYMBOL_IS_FINAL BIT(0) /* Its name is not to be demangled. */
#define SYMBOL_IS_UNNAMED BIT(1)

struct embedded_symbol {
	uint64_t start, size, name, flags;
};

struct embedded_place {
	uint64_t binary, address; /* From embedded_address(). */
	uint64_t since;           /* 0, unless a JIT put other code there at that time. */
	uint64_t own_address, symbol_plus_one;
};

struct embedded_line {
	uint64_t binary, own_address;
	uint64_t depth; /* 0 for the innermost inlined function. */
	uint64_t function, file;
	uint64_t line; /* Its high half is for how many more bytes the row holds. */
};

/* What a sample's copied stack unwinds to. */
struct embedded_stack {
	uint64_t time, digest; /* From embedded_sample_digest(). */
	uint64_t first_word, word_count, is_whole;
};

#define CODE_IS_32_BIT BIT(0)
#define CODE_IS_BIG_ENDIAN BIT(1)

/* The machine code of a sampled function. Each word has 8 bytes of it, the first in its low bits.
 */
struct embedded_code {
	uint64_t symbol, address, size, first_word;
	uint64_t arch, flags; /* The architecture is a string. */
};

/* What an instruction of a sampled function refers to, if anything. */
struct embedded_operand {
	uint64_t symbol, address;
	uint64_t target_plus_one, target_address, variable_plus_one, field;
};

/* A sample as a memory access: the parts of its operand and its place that seldom repeat. */
struct embedded_access {
	uint64_t time, digest; /* From embedded_access_digest(). */
	uint64_t kind, instruction, address;
	uint64_t start, generation, field_start, record_offset;
};

#define ACCESS_READS BIT(0)
#define ACCESS_WRITES BIT(1)
#define ACCESS_IS_LOCKED BIT(2)
#define ACCESS_IS_SHARED BIT(3) /* Other processes can see the memory. */

/* The other parts. Their enumerations' numbers are part of the format. */
struct embedded_access_kind {
	uint64_t outcome, why_unknown, size, flags;
	uint64_t object_kind, object, object_number; /* Two variables may have one name. */
	uint64_t allocation_stack;
	uint64_t field, field_size, type, record_plus_one;
	uint64_t first_word, word_count; /* The distances to its companions. */
};

#define RECORD_HAS_HIDDEN_MEMBERS BIT(0)
#define RECORD_IS_FLEXIBLE BIT(1)

/* A struct that was sampled. */
struct embedded_record {
	uint64_t size, alignment, language, flags;
	uint64_t first_member, member_count;
};

struct embedded_member {
	uint64_t name, start, end, alignment, is_inherited;
	uint64_t type_kind, type_size, element_size;
};

enum notice_occasion {
	ON_NAME,
	ON_LINE,
	ON_ANY_BINARY, /* From here on, its binary is 0. */
	ON_ACCESS,
};

/* It is given again when the binary is first asked for that. */
struct embedded_notice {
	uint64_t binary, occasion, order;
	uint64_t kind, cause, fix; /* The kind is a string too. */
};

/* In numbers. */
size_t embedded_row_width(enum embedded_table table);
int embedded_compare_rows(const void *a, const void *b);
/* Whether a frame of that size may hold that much. */
bool embedded_size_is_allowed(uint64_t packed, uint64_t plain);

/* These four are part of the format: a change needs a new version. */
void embedded_binary_key(const struct binary *binary, struct text *key);
uint64_t embedded_address(const struct mapping *mapping, uint64_t address);
uint64_t embedded_sample_digest(const struct sample *sample);
uint64_t embedded_access_digest(const struct sample *sample);
