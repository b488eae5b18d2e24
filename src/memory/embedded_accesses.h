/* Accesses as a recording's embedded names have them, which need no binary and no heap log. */
#pragma once

#include "memory/accesses.h"

/* Set the first three members and zero the rest. */
struct embedded_accesses {
	const struct symbol_store *symbols;
	struct object_store *objects;
	bool shows_stacks;

	const struct embedded_access_kind *latest; /* NULL if the last access was not found. */
	VECTOR(const struct data_place *)
	places;                             /* By the row of the kind; NULL until it is met. */
	VECTOR(struct data_type *) records; /* Likewise. */
	uint64_t members_read;
	struct arena arena;
};

void embedded_accesses_free(struct embedded_accesses *accesses);

/* Fills the operand, the place and the shared file, unless it leaves `latest` NULL. */
MUST_CHECK struct pmukit_error *embedded_accesses_find(struct embedded_accesses *accesses,
                                                       struct memory_access *access);
/* Of the access that was just found. */
MUST_CHECK struct pmukit_error *
embedded_accesses_companions(const struct embedded_accesses *accesses,
                             struct distance_vector *distances);
