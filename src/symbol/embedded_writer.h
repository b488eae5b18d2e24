/* Asks the symbol store, and keeps its answers in the form of embedded_format.h. */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/embedded_format.h"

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

struct embedded_totals {
	size_t functions, binaries;
};

/* Leaves out the binaries that could not be read, so that a report still looks for them. */
MUST_CHECK struct pmukit_error *embedded_writer_finish(struct embedded_writer *writer,
                                                       struct text *packed,
                                                       struct embedded_totals *totals);
