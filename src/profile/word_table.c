#include "profile/word_table.h"

/* Doubling the pool must leave its positions within 32 bits. */
#define MOST_WORDS INT32_MAX

void word_table_free(struct word_table *table)
{
	free(table->slots);
	vector_free(&table->pool);
	*table = (struct word_table){ 0 };
}

struct pmukit_error *word_table_grow(struct word_table *table, size_t keys, size_t words)
{
	if (table->pool.count + words > MOST_WORDS)
		return error_new(PMUKIT_LIMIT, "the distinct stacks are past the limit of 16 GiB");
	while ((table->count + keys) * 2 >= table->slot_count)
		TRY(hash_slots_double(&table->slots, &table->slot_count, 1024));
	return vector_reserve(&table->pool, table->pool.count + words);
}

uint64_t *word_table_find(const struct word_table *table, const uint64_t *key, size_t length)
{
	uint32_t hash = hash_words(key, length);

	for (size_t i = hash; table->slot_count; i++) {
		const struct hash_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->id_plus_one)
			break;
		if (slot->hash == hash &&
		    words_equal(table->pool.items + slot->id_plus_one - 1, key, length))
			return table->pool.items + slot->id_plus_one - 1 + length;
	}
	return NULL;
}
