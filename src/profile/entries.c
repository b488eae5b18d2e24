#include "profile/entries.h"

struct entry_slot {
	uint32_t hash;
	uint32_t entry_plus_one; /* 0 in an empty slot. */
};

static struct pmukit_error *double_slots(struct profile *profile)
{
	size_t count = MAX(profile->slot_count * 2, 1024);
	struct entry_slot *slots = count <= UINT32_MAX ? calloc(count, sizeof(*slots)) : NULL;

	TRY_ALLOC(slots);
	for (size_t old = 0; old < profile->slot_count; old++) {
		size_t i = profile->slots[old].hash;

		if (!profile->slots[old].entry_plus_one)
			continue;
		while (slots[i & (count - 1)].entry_plus_one)
			i++;
		slots[i & (count - 1)] = profile->slots[old];
	}
	free(profile->slots);
	profile->slots = slots;
	profile->slot_count = count;
	return NULL;
}

/* The first slot from `*position` on that is empty or has this hash. */
static struct entry_slot *next_candidate(const struct profile *profile, uint32_t hash,
                                         size_t *position)
{
	for (;;) {
		struct entry_slot *slot =
			&profile->slots[(*position)++ & (profile->slot_count - 1)];

		if (!slot->entry_plus_one || slot->hash == hash)
			return slot;
	}
}

static struct pmukit_error *add_entry(struct profile *profile, struct profile_entry added,
                                      uint32_t hash)
{
	size_t size = entry_key_size(added.key), position = hash;
	struct entry_slot *slot;

	while ((slot = next_candidate(profile, hash, &position))->entry_plus_one) {
		struct profile_entry *entry = &profile->entries.items[slot->entry_plus_one - 1];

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
	*slot = (struct entry_slot){ hash, profile->entries.count };
	return NULL;
}

struct pmukit_error *profile_add_entries(struct profile *profile, const struct profile_entry *added,
                                         size_t count)
{
	const struct profile_entry *likely[MOST_ADDED_ENTRIES];
	uint32_t hashes[MOST_ADDED_ENTRIES];

	if (profile->entries.count + count >= profile->slot_count / 2)
		TRY(double_slots(profile));
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_bytes(added[i].key, entry_key_size(added[i].key));
		__builtin_prefetch(&profile->slots[hashes[i] & (profile->slot_count - 1)]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t position = hashes[i];
		uint32_t found = next_candidate(profile, hashes[i], &position)->entry_plus_one;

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
