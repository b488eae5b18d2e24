/* Binary search in a sorted vector. */
#pragma once

#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name.
/* How many items come before the first for which `condition`, about the pointer `item`, is false.
 */
#define vector_partition(item, vector, condition) \
	({ \
		size_t low_ = 0, high_ = (vector)->count; \
		while (low_ < high_) { \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			__typeof__(&*(vector)->items) item = &(vector)->items[middle_]; \
			if (condition) \
				low_ = middle_ + 1; \
			else \
				high_ = middle_; \
		} \
		low_; \
	})
// NOLINTEND(bugprone-macro-parentheses)
