/*
 * A hash table that gives each distinct byte string a dense id: 0, 1, 2 and so on. Keep the values
 * of a map in a vector indexed by that id. Zero-initialise it.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct interned {
	const char *bytes; /* An aligned copy that never moves, followed by a NUL. */
	size_t length;
};

struct intern_table {
	VECTOR(struct interned) keys; /* By id. */
	struct hash_slot *slots;
	size_t slot_count;
	struct arena arena;
};

void intern_table_free(struct intern_table *table);

/* The key is new if `*id` equals the number of keys before the call. */
MUST_CHECK struct pmukit_error *intern_add(struct intern_table *table, const void *bytes,
                                           size_t length, uint32_t *id);
bool intern_find(const struct intern_table *table, const void *bytes, size_t length, uint32_t *id);

/* For tables in memory only: it differs between hosts and releases. */
uint64_t hash_bytes(const void *bytes, size_t length);
