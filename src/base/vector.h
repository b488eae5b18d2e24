/*
 * A growing array of any type. Zero-initialise it. Growing moves the items.
 *
 *	AUTO_VECTOR VECTOR(int) numbers = { 0 };
 *	TRY(vector_push(&numbers, 7));
 *
 * To pass one around, name its type: `struct numbers VECTOR_OF(int);`.
 */
#pragma once

#include "base/error.h"
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define VECTOR_OF(type) \
	{ \
		type *items; \
		size_t count; \
		size_t capacity; \
	}
#define VECTOR(type) struct VECTOR_OF(type)

/* `item` is a pointer to each element in turn. */
#define vector_for_each(item, vector) \
	for (__typeof__(&*(vector)->items) item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

struct string_vector VECTOR_OF(const char *);

MUST_CHECK struct pmukit_error *vector_grow(void *vector, size_t wanted, size_t item_size);
/* Frees the array, not what its items point to, and leaves the vector empty. */
void vector_free(void *vector);
#define AUTO_VECTOR AUTO(vector_free)

/* Makes room for `wanted` items in all. Evaluates to an error or NULL. */
#define vector_reserve(vector, wanted) \
	((wanted) <= (vector)->capacity ? NULL \
	                                : vector_grow(vector, wanted, sizeof(*(vector)->items)))

/* Evaluates to an error or NULL. */
#define vector_push(vector, ...) \
	({ \
		__typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
		struct pmukit_error *grown_ = vector_reserve(vector, (vector)->count + 1); \
		if (!grown_) { \
			if (!(vector)->items) \
				__builtin_unreachable(); \
			(vector)->items[(vector)->count++] = pushed_; \
		} \
		grown_; \
	})

/* Moves the items from `index` on up by one. Evaluates to an error or NULL. */
#define vector_insert(vector, index, ...) \
	({ \
		size_t index_ = (index); \
		struct pmukit_error *failed_ = vector_push(vector, __VA_ARGS__); \
		if (!failed_) { \
			__typeof__(*(vector)->items) inserted_ = *vector_last(vector); \
			memmove((vector)->items + index_ + 1, (vector)->items + index_, \
			        ((vector)->count - 1 - index_) * sizeof(inserted_)); \
			(vector)->items[index_] = inserted_; \
		} \
		failed_; \
	})

/* `item` points into the vector, whose order is kept. */
#define vector_remove(vector, item) \
	memmove(item, (item) + 1, \
	        (--(vector)->count - ((item) - (vector)->items)) * sizeof(*(item)))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare) \
	do { \
		if ((vector)->count > 1) \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), \
			      compare); \
	} while (0)
