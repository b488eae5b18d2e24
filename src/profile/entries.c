#include "profile/entries.h"

#include "base/hash_slots.h"

/* The first slot from `*position` on that is empty or has this hash. */
static struct hash_slot *next_candidate(const struct profile *profile, uint32_t hash,
                                        size_t *position)
{
	for (;;) {
		struct hash_slot *slot = &profile->slots[(*position)++ & (profile->slot_count - 1)];

		if (!slot->id_plus_one || slot->hash == hash)
			return slot;
	}
}

static struct pmukit_error *add_entry(struct profile *profile, struct profile_entry added,
                                      uint32_t hash)
{
	size_t size = entry_key_size(added.key), position = hash;
	struct hash_slot *slot;

	while ((slot = next_candidate(profile, hash, &position))->id_plus_one) {
		struct profile_entry *entry = &profile->entries.items[slot->id_plus_one - 1];

		if (entry->key->depth == added.key->depth && !memcmp(entry->key, added.key, size)) {
			entry->samples += added.samples;
			return __builtin_add_overflow(entry->period, added.period, &entry->period)
			               ? error_period_overflow()
			               : NULL;
		}
	}
	TRY_ALLOC(added.key = arena_copy(&profile->keys, added.key, size));
	TRY(vector_push(&profile->entries, added));
	profile->key_bytes += size;
	*slot = (struct hash_slot){ hash, profile->entries.count };
	return NULL;
}

struct pmukit_error *profile_add_entries(struct profile *profile, const struct profile_entry *added,
                                         size_t count)
{
	const struct profile_entry *likely[MOST_ADDED_ENTRIES];
	uint32_t hashes[MOST_ADDED_ENTRIES];

	if (profile->entries.count + count >= profile->slot_count / 2)
		TRY(hash_slots_double(&profile->slots, &profile->slot_count, 1024));
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_bytes(added[i].key, entry_key_size(added[i].key));
		__builtin_prefetch(&profile->slots[hashes[i] & (profile->slot_count - 1)]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t position = hashes[i];
		uint32_t found = next_candidate(profile, hashes[i], &position)->id_plus_one;

		likely[i] = found ? &profile->entries.items[found - 1] : &added[i];
		__builtin_prefetch(likely[i]);
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(likely[i]->key);
		__builtin_prefetch((void *)((uintptr_t)likely[i]->key + CACHE_LINE));
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_entry(profile, added[i], hashes[i]));
	return NULL;
}
