#include "base/hash_slots.h"

#include "base/huge_pages.h"
#include <string.h>

struct pmukit_error *hash_slots_double(struct hash_slot **slots, size_t *count, size_t fewest)
{
	struct hash_slot *old = *slots;
	size_t doubled = MAX(*count * 2, fewest);
	struct hash_slot *grown =
		doubled <= UINT32_MAX ? reallocarray(NULL, doubled, sizeof(*grown)) : NULL;

	TRY_ALLOC(grown);
	prefer_huge_pages(grown);
	/* Not calloc(): a fresh page that is read before it is written faults twice. */
	explicit_bzero(grown, doubled * sizeof(*grown));
	for (size_t from = 0; from < *count; from++) {
		size_t i = old[from].hash;

		if (!old[from].id_plus_one)
			continue;
		while (grown[i & (doubled - 1)].id_plus_one)
			i++;
		grown[i & (doubled - 1)] = old[from];
	}
	free(old);
	*slots = grown;
	*count = doubled;
	return NULL;
}
