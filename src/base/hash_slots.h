/* The slots of a linearly probed table whose items lie elsewhere, under dense ids. */
#pragma once

#include "base/error.h"

struct hash_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0 in an empty slot. */
};

/* Makes twice as many slots, and at least `fewest`, which is a power of two. */
MUST_CHECK struct pmukit_error *hash_slots_double(struct hash_slot **slots, size_t *count,
                                                  size_t fewest);
