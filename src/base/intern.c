#include "base/intern.h"

#include "base/hash_slots.h"
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * HASH_MULTIPLIER;
	return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
	const unsigned char *at = bytes;
	uint64_t hash = length;
	uint64_t word;

	for (; length >= sizeof(word); at += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; length; length--)
		word = word << 8 | *at++;
	return mix(mix(hash, word), 0);
}

void intern_table_free(struct intern_table *table)
{
	vector_free(&table->keys);
	free(table->slots);
	arena_free(&table->arena);
	*table = (struct intern_table){ 0 };
}

/* The key's slot, or the empty one where it belongs. */
static struct hash_slot *probe(const struct intern_table *table, const void *bytes, size_t length,
                               uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct hash_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;

		const struct interned *key = &table->keys.items[slot->id_plus_one - 1];

		if (key->length == length && (!length || !memcmp(key->bytes, bytes, length)))
			return slot;
	}
}

struct pmukit_error *intern_add(struct intern_table *table, const void *bytes, size_t length,
                                uint32_t *id)
{
	if (table->keys.count >= table->slot_count / 2)
		TRY(hash_slots_double(&table->slots, &table->slot_count, 64));

	uint32_t hash = hash_bytes(bytes, length);
	struct hash_slot *slot = probe(table, bytes, length, hash);

	if (!slot->id_plus_one) {
		char *copy = arena_alloc(&table->arena, 1, length + 1);

		TRY_ALLOC(copy);
		if (length)
			memcpy(copy, bytes, length);
		TRY(vector_push(&table->keys, (struct interned){ copy, length }));
		*slot = (struct hash_slot){ hash, table->keys.count };
	}
	*id = slot->id_plus_one - 1;
	return NULL;
}

bool intern_find(const struct intern_table *table, const void *bytes, size_t length, uint32_t *id)
{
	if (!table->slot_count)
		return false;

	const struct hash_slot *slot = probe(table, bytes, length, hash_bytes(bytes, length));

	*id = slot->id_plus_one - 1;
	return slot->id_plus_one;
}
