/* The bounds of functions, from the table for unwinding that even a stripped binary keeps. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/table.h"

struct function_bounds {
	uint64_t start, size;
	struct symbol *symbol; /* Made when it is first hit. */
};

struct function_bounds_vector VECTOR_OF(struct function_bounds);

/* In order. A damaged entry ends the list. */
MUST_CHECK struct pmukit_error *eh_frame_read_bounds(Elf *elf,
                                                     struct function_bounds_vector *functions);
/* `*symbol` is one that `is_unnamed`, or NULL. */
MUST_CHECK struct pmukit_error *function_bounds_find(struct function_bounds_vector *functions,
                                                     struct arena *arena, uint64_t address,
                                                     struct symbol **symbol);
