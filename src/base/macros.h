#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
/* Bits `low` to `high`, both included. */
#define BITS(low, high) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* 2^64 divided by the golden ratio: multiplying by it spreads a number over the high bits. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
/* The step for prefetching. On a host with longer lines, some prefetches are only wasted. */
#define CACHE_LINE ((size_t)64)
/* -1, 0 or 1, as qsort() wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define MUST_CHECK __attribute__((warn_unused_result))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define array_for_each(item, array) \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

/*
 * Cleanup by scope. AUTO(f) calls f(&variable) when the variable goes out of scope. For a pointer
 * that `thing_free(pointer)` releases, write DEFINE_AUTO_POINTER(thing_free, struct thing) once and
 * then AUTO_POINTER(thing_free). TAKE() hands the pointer over to a new owner.
 */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_POINTER(function) AUTO(function##_at)
#define DEFINE_AUTO_POINTER(function, type) \
	static inline void function##_at(type **pointer) \
	{ \
		if (*pointer) \
			function(*pointer); \
	}
// NOLINTEND(bugprone-macro-parentheses)

#define TAKE(pointer) \
	({ \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

static inline void free_at(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FREE AUTO(free_at)
#define AUTO_CLOSE AUTO(close_at)

/* glibc has it, and musl does not. */
#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) \
	({ \
		long result_; \
		do \
			result_ = (long)(call); \
		while (result_ == -1 && errno == EINTR); \
		result_; \
	})
#endif
