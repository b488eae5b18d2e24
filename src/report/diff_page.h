/* The data of the page of `diff` and `compare`, which web/diff.js draws. */
#pragma once

#include "base/notice.h"
#include "output/json.h"
#include "profile/difference.h"
#include <stdio.h>

struct diff_page {
	const char *names[2];
	const struct notices *notices;
	/* If set, it gives the members of "comparison": those of `compare --json`. */
	struct pmukit_error *(*put_comparison)(const void *context, struct json_writer *json);
	const void *context;
};

MUST_CHECK struct pmukit_error *difference_write_page(const struct difference *difference,
                                                      const struct named_stacks sides[2],
                                                      const struct diff_page *page, FILE *out);
