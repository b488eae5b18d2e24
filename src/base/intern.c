#include "base/intern.h"

#include <string.h>

struct intern_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0 in an empty slot. */
};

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
static struct intern_slot *probe(const struct intern_table *table, const void *bytes, size_t length,
                                 uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct intern_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;

		const struct interned *key = &table->keys.items[slot->id_plus_one - 1];

		if (key->length == length && (!length || !memcmp(key->bytes, bytes, length)))
			return slot;
	}
}

static struct pmukit_error *double_slots(struct intern_table *table)
{
	size_t count = MAX(table->slot_count * 2, 64);
	struct intern_slot *slots = count <= UINT32_MAX ? calloc(count, sizeof(*slots)) : NULL;

	TRY_ALLOC(slots);
	for (size_t old = 0; old < table->slot_count; old++) {
		size_t i = table->slots[old].hash;

		if (!table->slots[old].id_plus_one)
			continue;
		while (slots[i & (count - 1)].id_plus_one)
			i++;
		slots[i & (count - 1)] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
	return NULL;
}

struct pmukit_error *intern_add(struct intern_table *table, const void *bytes, size_t length,
                                uint32_t *id)
{
	if (table->keys.count >= table->slot_count / 2)
		TRY(double_slots(table));

	uint32_t hash = hash_bytes(bytes, length);
	struct intern_slot *slot = probe(table, bytes, length, hash);

	if (!slot->id_plus_one) {
		char *copy = arena_alloc(&table->arena, 1, length + 1);

		TRY_ALLOC(copy);
		if (length)
			memcpy(copy, bytes, length);
		TRY(vector_push(&table->keys, (struct interned){ copy, length }));
		*slot = (struct intern_slot){ hash, table->keys.count };
	}
	*id = slot->id_plus_one - 1;
	return NULL;
}

bool intern_find(const struct intern_table *table, const void *bytes, size_t length, uint32_t *id)
{
	if (!table->slot_count)
		return false;

	const struct intern_slot *slot = probe(table, bytes, length, hash_bytes(bytes, length));

	*id = slot->id_plus_one - 1;
	return slot->id_plus_one;
}
