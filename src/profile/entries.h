/* Adds counts to a profile's entries, several at a time so that their cache misses overlap. */
#pragma once

#include "profile/profile.h"

static inline size_t entry_key_size(const struct entry_key *key)
{
	return sizeof(*key) + key->depth * sizeof(*key->frames);
}

#define MOST_ADDED_ENTRIES 32

/* New keys are copied. */
MUST_CHECK struct pmukit_error *
profile_add_entries(struct profile *profile, const struct profile_entry *added, size_t count);
