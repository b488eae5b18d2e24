/* Whether this machine's PMU tells the truth about loops whose events are known. */
#pragma once

#include "model/platform.h"

enum self_test_verdict {
	SELF_TEST_UNTESTED,
	SELF_TEST_RIGHT,
	SELF_TEST_WRONG,
};

struct self_test_result {
	const char *check, *event, *pmu;
	const char *unit;             /* Of the numbers. */
	double expected, least, most; /* A result from `least` to `most` is right. */
	double measured;              /* NAN if it is untested. */
	enum self_test_verdict verdict;
	const char *reason; /* Why it is untested, or NULL. */
};

struct self_test_results VECTOR_OF(struct self_test_result);

/*
 * Runs on the calling thread, which visits each kind of core, for some milliseconds. The platform
 * must be the live machine, and the results' strings last as long as it does.
 */
MUST_CHECK struct pmukit_error *self_test_run(struct platform *platform,
                                              struct self_test_results *results);
/* Wrong if any result is, and untested if all are. */
enum self_test_verdict self_test_verdict(const struct self_test_results *results);
