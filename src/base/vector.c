#include "base/vector.h"

#include "base/huge_pages.h"
#include <string.h>

/* Every vector has this layout. It is copied in and out, since the types differ. */
struct any_vector VECTOR_OF(void);

/* From this size on, malloc always maps a block, and realloc() moves it without copying. */
#define ALWAYS_MAPPED (32 << 20)
/* A vector of this size goes straight to that one. Room that is never touched costs nothing. */
#define MIDDLING (2 << 20)

/* realloc() would copy a middling block into small pages, before huge ones can be asked for. */
static void *enlarge(void *items, size_t old_size, size_t count, size_t item_size)
{
	bool is_middling = old_size >= MIDDLING && old_size < ALWAYS_MAPPED;
	void *grown = reallocarray(is_middling ? NULL : items, count, item_size);

	prefer_huge_pages(grown);
	if (grown && is_middling) {
		memcpy(grown, items, old_size);
		free(items);
	}
	return grown;
}

struct pmukit_error *vector_grow(void *vector, size_t wanted, size_t item_size)
{
	struct any_vector grown;

	memcpy(&grown, vector, sizeof(grown));

	size_t old_size = grown.capacity * item_size;

	grown.capacity = MAX(wanted, grown.capacity * 2);
	if (old_size >= MIDDLING)
		grown.capacity = MAX(grown.capacity, ALWAYS_MAPPED / item_size + 1);
	TRY_ALLOC(grown.items = enlarge(grown.items, old_size, grown.capacity, item_size));
	memcpy(vector, &grown, sizeof(grown));
	return NULL;
}

void vector_free(void *vector)
{
	struct any_vector freed;

	memcpy(&freed, vector, sizeof(freed));
	free(freed.items);
	memset(vector, 0, sizeof(freed));
}
