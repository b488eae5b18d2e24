/*
 * A hash table for the hottest loops. Keys of 64-bit words lie in one pool, each followed by its
 * value, so a look-up touches two cache lines, and a batch can fetch both ahead. Keys of different
 * lengths must differ in their first word. Zero it.
 */
#pragma once

#include "base/hash_slots.h"
#include "base/vector.h"

struct word_table {
	struct hash_slot *slots; /* An id is a position in the pool. */
	size_t slot_count, count;
	VECTOR(uint64_t) pool;
};

void word_table_free(struct word_table *table);

/* Makes room for that many more keys, whose words, values included, add up to `words`. */
MUST_CHECK struct pmukit_error *word_table_grow(struct word_table *table, size_t keys,
                                                size_t words);

static inline MUST_CHECK struct pmukit_error *word_table_reserve(struct word_table *table,
                                                                 size_t keys, size_t words)
{
	bool has_room = (table->count + keys) * 2 < table->slot_count &&
	                table->pool.count + words <= table->pool.capacity;

	return has_room ? NULL : word_table_grow(table, keys, words);
}

static inline size_t word_table_bytes(const struct word_table *table)
{
	return table->pool.count * sizeof(uint64_t) + table->slot_count * sizeof(*table->slots);
}

/* Each word's product is independent of the others, so a deep stack hashes at a word a cycle. */
static inline uint32_t hash_words(const uint64_t *words, size_t count)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = (hash << 23 | hash >> 41) + words[i] * HASH_MULTIPLIER;
	return (hash ^ hash >> 32) * HASH_MULTIPLIER >> 32;
}

static inline void word_table_fetch_slot(const struct word_table *table, uint32_t hash)
{
	__builtin_prefetch(&table->slots[hash & (table->slot_count - 1)]);
}

static inline void word_table_fetch_key(const struct word_table *table, uint32_t hash)
{
	uintptr_t key = (uintptr_t)table->pool.items +
	                table->slots[hash & (table->slot_count - 1)].id_plus_one * sizeof(uint64_t);

	__builtin_prefetch((void *)(key - sizeof(uint64_t)));
	__builtin_prefetch((void *)(key + 3 * sizeof(uint64_t)));
}

static inline bool words_equal(const uint64_t *a, const uint64_t *b, size_t count)
{
	uint64_t difference = a[0] ^ b[0];

	if (difference)
		return false;
	for (size_t i = 1; i < count; i++)
		difference |= a[i] ^ b[i];
	return !difference;
}

/* Only stores a key, which look-ups will not find. There must be room. */
static inline uint32_t word_table_append(struct word_table *table, const uint64_t *key,
                                         size_t length, size_t value_length)
{
	size_t position = table->pool.count;
	uint64_t *words = table->pool.items + position;

	for (size_t i = 0; i < length; i++)
		words[i] = key[i];
	for (size_t i = 0; i < value_length; i++)
		words[length + i] = 0;
	table->pool.count += length + value_length;
	return position;
}

/* Returns the key's position in the pool. A new key's value is zeros. There must be room. */
static inline uint32_t word_table_add(struct word_table *table, const uint64_t *key, size_t length,
                                      size_t value_length, uint32_t hash)
{
	uint64_t *pool = table->pool.items;
	struct hash_slot *slot;

	for (size_t i = hash; (slot = &table->slots[i & (table->slot_count - 1)])->id_plus_one; i++)
		if (slot->hash == hash && words_equal(pool + slot->id_plus_one - 1, key, length))
			return slot->id_plus_one - 1;

	uint32_t position = word_table_append(table, key, length, value_length);

	*slot = (struct hash_slot){ hash, position + 1 };
	table->count++;
	return position;
}

/* Both steps, for one key. `*value` is valid until the table next grows. */
static inline MUST_CHECK struct pmukit_error *word_table_value(struct word_table *table,
                                                               const uint64_t *key, size_t length,
                                                               size_t value_length,
                                                               uint64_t **value)
{
	TRY(word_table_reserve(table, 1, length + value_length));
	*value = table->pool.items + length +
	         word_table_add(table, key, length, value_length, hash_words(key, length));
	return NULL;
}

/* The same, or NULL if there is no such key. */
uint64_t *word_table_find(const struct word_table *table, const uint64_t *key, size_t length);
