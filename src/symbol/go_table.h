/*
 * The table that every Go program keeps for its own stack traces, stripped or not: the pclntab of
 * Go 1.16 and later. Its layout is in Go's runtime/symtab.go and runtime/runtime2.go.
 */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/elf_memory.h"
#include "symbol/table.h"

/* Each is named after the first release that has it. */
enum go_format {
	GO_1_16,
	GO_1_18,
	GO_1_20
};

/* It points into the ELF file's data. */
struct go_table {
	enum go_format format;
	unsigned pointer_size, instruction_size;
	uint64_t address, function_count;
	uint64_t text; /* What the functions' starts count from. */
	uint64_t names_address;
	struct cursor names, unit_files, file_names, value_tables, functions;

	/* Inlined calls are listed elsewhere. */
	struct cursor module; /* The runtime's moduledata. */
	struct loaded_section inline_trees;
	uint64_t function_data; /* What the addresses of those lists count from. */
};

/* `function_count` is 0 if the file is not of Go. The error says why its table cannot be used. */
MUST_CHECK struct pmukit_error *go_table_open(Elf *elf, struct go_table *table);
MUST_CHECK struct pmukit_error *go_table_add_symbols(const struct go_table *table,
                                                     struct symbol_table *symbols);
/* Reads the last that go_table_frames() needs of the file. False if the inlined calls are lost. */
bool go_table_find_inline_trees(Elf *elf, struct go_table *table);
/* As debug_source_frames(). */
MUST_CHECK struct pmukit_error *go_table_frames(const struct go_table *table, uint64_t address,
                                                struct source_frame_vector *frames);

/* go_functions.c, for go_table.c: where a function starts, and where the last one ends. */
uint64_t go_function_start(const struct go_table *table, uint64_t index);
/* Whether the table's first few lists of inlined calls make sense; loads their section. */
bool go_inline_trees_fit(Elf *elf, struct go_table *table);
