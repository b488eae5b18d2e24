/* Asks the symbol store, and keeps its answers in the form of embedded_format.h. */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/embedded_format.h"
#include "symbol/function_code.h"

/* Set the first two members and zero the rest. The store must not demangle. */
struct embedded_writer {
	struct symbol_store *store;
	struct debug_info *debug;

	VECTOR(uint64_t) tables[EMBEDDED_TABLE_COUNT];
	struct text strings;
	/* Each key's value is what was stored for it. */
	struct stored_map {
		struct intern_table keys;
		VECTOR(uint64_t) values;
	} names, binaries, symbols, places, lines, stacks;
	VECTOR(struct stored_binary) uses; /* By the store's id. */
	struct intern_table sampled;       /* Of struct sampled_function. */
	size_t notices_seen;
	struct source_frame_vector source;
};

void embedded_writer_free(struct embedded_writer *writer);

/* Give the addresses of a JIT in the order of their times. */
MUST_CHECK struct pmukit_error *embedded_add_address(struct embedded_writer *writer,
                                                     const struct mapping *mapping,
                                                     uint64_t address, uint64_t time);
/* For an address that was added and was itself sampled: its function's machine code is kept too. */
MUST_CHECK struct pmukit_error *embedded_add_function(struct embedded_writer *writer,
                                                      const struct mapping *mapping,
                                                      uint64_t address, uint64_t time);
/* What debug_unwind() gave. */
MUST_CHECK struct pmukit_error *embedded_add_stack(struct embedded_writer *writer,
                                                   const struct sample *sample,
                                                   const unaligned_u64 *words, size_t count,
                                                   bool whole);

MUST_CHECK struct pmukit_error *embedded_add_operands(struct embedded_writer *writer,
                                                      const struct symbol *function,
                                                      uint64_t address,
                                                      const struct operand_names *names);

/* For the tables that other folders fill. These need no store. */
MUST_CHECK struct pmukit_error *embedded_add_row(struct embedded_writer *writer,
                                                 enum embedded_table table, const void *row);
uint64_t embedded_row_count(const struct embedded_writer *writer, enum embedded_table table);
void *embedded_stored_row(const struct embedded_writer *writer, enum embedded_table table,
                          uint64_t index);
/* The string may be NULL. */
MUST_CHECK struct pmukit_error *embedded_add_string(struct embedded_writer *writer,
                                                    const char *string, uint64_t *offset);
MUST_CHECK struct pmukit_error *embedded_add_notice(struct embedded_writer *writer, uint64_t binary,
                                                    enum notice_occasion occasion,
                                                    const struct notice *notice);

/* Leaves out the binaries that could not be read, so that a report still looks for them. */
MUST_CHECK struct pmukit_error *embedded_writer_finish(struct embedded_writer *writer,
                                                       struct text *packed, size_t *binary_count);
