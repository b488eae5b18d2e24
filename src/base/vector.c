#include "base/vector.h"

#include "base/huge_pages.h"
#include <string.h>

/* Every vector has this layout. It is copied in and out, since the types differ. */
struct any_vector VECTOR_OF(void);

struct pmukit_error *vector_grow(void *vector, size_t wanted, size_t item_size)
{
	struct any_vector grown;

	memcpy(&grown, vector, sizeof(grown));
	grown.capacity = MAX(wanted, grown.capacity * 2);
	TRY_ALLOC(grown.items = reallocarray(grown.items, grown.capacity, item_size));
	prefer_huge_pages(grown.items);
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
