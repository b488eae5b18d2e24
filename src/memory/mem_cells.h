/*
 * Memory accesses as stacks for the row engine. Accesses that no key tells apart are one cell,
 * which is a stack with labels. It is named once, when its first access arrives.
 */
#pragma once

#include "memory/accesses.h"
#include "profile/sort_keys.h"

/* Why a key has no value. Each cause has rows of its own. */
enum mem_gap {
	GAP_NONE,
	GAP_UNKNOWN,
	GAP_UNRESOLVED, /* There is no address. */
	GAP_NO_ACCESS,
	GAP_BASE_ONLY, /* The object is known, but not the address within it. */
	GAP_TYPE_ONLY, /* There is no address, but a type and a field. */
};

/* Set the first part and zero the rest. Its names point into the stream. */
struct mem_namer {
	const struct analysis *analysis;
	const struct frame_table *frames;
	uint64_t page_size, line_size; /* Powers of two. */
	struct sort_order keys;

	struct named_stacks named;
	struct intern_table cell_keys;
	VECTOR(uint32_t) site_of_frame;
};

void mem_namer_free(struct mem_namer *namer);

/* The index of the access's stack. A new one has no weight yet. */
MUST_CHECK struct pmukit_error *mem_find_cell(struct mem_namer *namer,
                                              const struct memory_access *access, uint32_t *cell);
