/* cmocka, and assertions on pmukit's errors. */
#pragma once

#include "base/error.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka leaves a failed test by longjmp, which the analyser is told through abort(). */
#define assert_ok(call) \
	do { \
		struct pmukit_error *unexpected_ = (call); \
		if (unexpected_) { \
			fail_msg("%s", pmukit_error_message(unexpected_)); \
			abort(); \
		} \
	} while (0)

static inline void check_contains(const char *string, const char *part)
{
	if (!strstr(string, part))
		fail_msg("'%s' does not hold '%s'", string, part);
}

/* The call fails with a message that holds `part`. */
#define assert_fails(call, part) \
	do { \
		struct pmukit_error *expected_ = (call); \
		assert_non_null(expected_); \
		check_contains(pmukit_error_message(expected_), part); \
		pmukit_error_free(expected_); \
	} while (0)
