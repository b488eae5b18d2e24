/* Binary search in a sorted vector. */
#pragma once

#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name.
/*
 * How many items come before the first for which `condition`, about the pointer `item`, is false.
 * A branch would be mispredicted at every other step, so it fetches both next items instead.
 */
#define vector_partition(item, vector, condition) \
	({ \
		size_t low_ = 0; \
		for (size_t left_ = (vector)->count; left_; left_ /= 2) { \
			__typeof__(&*(vector)->items) item = &(vector)->items[low_ + left_ / 2]; \
			__builtin_prefetch(item - left_ / 4); \
			__builtin_prefetch(item + left_ / 4); \
			low_ += -(size_t) !!(condition) & (left_ - left_ / 2); \
		} \
		low_; \
	})
// NOLINTEND(bugprone-macro-parentheses)
