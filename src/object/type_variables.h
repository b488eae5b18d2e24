/* A binary's variables in DWARF: those at fixed addresses, and those of the code at an address. */
#pragma once

#include "symbol/dwarf_ranges.h"

struct fixed_variable {
	uint64_t address;
	Dwarf_Die die;
};

/* Zero it. Addresses are the binary's own. */
struct variable_index {
	VECTOR(struct fixed_variable) fixed;
	struct die_vector functions;
	struct range_index function_ranges;
};

MUST_CHECK struct pmukit_error *variable_index_read(struct variable_index *index,
                                                    const struct die_vector *units);
void variable_index_free(struct variable_index *index);

/* The last one that starts at or below `address`, or NULL. */
struct fixed_variable *variable_before(const struct variable_index *index, uint64_t address);

/* Where a variable is kept. Registers go by DWARF's numbers. */
struct variable_location {
	enum {
		LOCATION_REGISTER,
		LOCATION_MEMORY
	} kind;
	unsigned base; /* The register that holds it, or that `offset` is from. */
	int64_t offset;
};

struct local_variable {
	struct variable_location location;
	Dwarf_Die die;
};

struct local_vector VECTOR_OF(struct local_variable);

/*
 * Appends the variables that are whole in one place just before the instruction at `address` runs.
 * `frames` may be NULL, and then those placed by the frame's address are left out.
 */
MUST_CHECK struct pmukit_error *variables_at(const struct variable_index *index, Dwarf_CFI *frames,
                                             uint64_t address, struct local_vector *locals);
/* Appends the function that holds the address, and then each one that is inlined there. */
MUST_CHECK struct pmukit_error *functions_at(const struct variable_index *index, uint64_t address,
                                             struct die_vector *functions);
