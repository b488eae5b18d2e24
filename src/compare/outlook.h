/* What it would take to decide a gate that is inconclusive. */
#pragma once

#include "base/notice.h"
#include "compare/judge.h"

/* What is not known is NaN or NULL. */
struct outlook {
	double detectable; /* A regression of this fraction would be shown in half of such tries. */
	double runs, seconds;   /* In all, until a verdict is as likely as not. */
	bool assumes_no_change; /* Otherwise, that the change is as estimated. */
	const struct measured_change *steadier;
};

/* `round_seconds` is how long it takes to run each command once, or 0 if none was run. */
struct outlook outlook_find(const struct judgement *judgement,
                            const struct measured_change *finding,
                            const struct compare_options *options, double round_seconds);
MUST_CHECK struct pmukit_error *outlook_describe(const struct outlook *outlook,
                                                 const struct measured_change *finding,
                                                 const struct compare_side *baseline,
                                                 const struct compare_options *options,
                                                 struct notices *notices);
