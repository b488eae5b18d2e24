/* Stores each sample as the memory access that `mem` and `c2c` would take it for. */
#pragma once

#include "profile/analysis.h"
#include "symbol/embedded_writer.h"

/* Set the first member and zero the rest. */
struct stored_accesses {
	struct embedded_writer *writer;
	struct intern_table samples; /* By row. */
};

static inline void stored_accesses_free(struct stored_accesses *stored)
{
	intern_table_free(&stored->samples);
}

/* It reads the recording itself, and does nothing if that says nothing of memory. */
MUST_CHECK struct pmukit_error *stored_accesses_read(struct stored_accesses *stored,
                                                     const char *path,
                                                     const struct symbol_options *options,
                                                     struct notices *notices);
/* The address of the instruction that made the sample's access, or 0. */
uint64_t stored_accesses_instruction(const struct stored_accesses *stored,
                                     const struct sample *sample);
