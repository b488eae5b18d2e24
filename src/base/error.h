/* Making and passing on errors; <pmukit/error.h> has the contract. */
#pragma once

#include "base/macros.h"
#include <pmukit/error.h>

#define ERROR_RESULT __attribute__((returns_nonnull, warn_unused_result))

ERROR_RESULT struct pmukit_error *error_no_memory(void);
ERROR_RESULT PRINTF_LIKE(2, 3) struct pmukit_error *error_new(enum pmukit_cause cause,
                                                              const char *format, ...);
/* "<message>: <strerror(number)>" */
ERROR_RESULT PRINTF_LIKE(2, 3) struct pmukit_error *error_system(int number, const char *format,
                                                                 ...);
/* "<message>: <inner's message>", with inner's cause. Consumes `inner`. */
ERROR_RESULT PRINTF_LIKE(2, 3) struct pmukit_error *error_wrap(struct pmukit_error *inner,
                                                               const char *format, ...);
/* "<inner's message><message>", for a hint that follows the fault. Consumes `inner`. */
ERROR_RESULT PRINTF_LIKE(2, 3) struct pmukit_error *error_append(struct pmukit_error *inner,
                                                                 const char *format, ...);

#ifdef __clang_analyzer__
/* clang-tidy 14 ignores returns_nonnull, and would follow a failure as if it were a success. */
#define NEVER_NULL(call) \
	({ \
		struct pmukit_error *made_ = (call); \
		if (!made_) \
			__builtin_unreachable(); \
		made_; \
	})
#define error_no_memory() NEVER_NULL((error_no_memory)())
#define error_new(...) NEVER_NULL((error_new)(__VA_ARGS__))
#define error_system(...) NEVER_NULL((error_system)(__VA_ARGS__))
#define error_wrap(...) NEVER_NULL((error_wrap)(__VA_ARGS__))
#define error_append(...) NEVER_NULL((error_append)(__VA_ARGS__))
#endif

DEFINE_AUTO_POINTER(pmukit_error_free, struct pmukit_error)

/* Returns from the calling function if `call` fails. */
#define TRY(call) \
	do { \
		struct pmukit_error *tried_ = (call); \
		if (tried_) \
			return tried_; \
	} while (0)

/* Returns from the calling function if `allocation` is NULL. */
#define TRY_ALLOC(allocation) \
	do { \
		if (!(allocation)) \
			return error_no_memory(); \
	} while (0)
