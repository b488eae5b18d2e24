/* The data of the page of `diff`, which web/diff.js draws. */
#pragma once

#include "profile/difference.h"
#include <stdio.h>

MUST_CHECK struct pmukit_error *difference_write_page(const struct difference *difference,
                                                      const struct named_stacks sides[2],
                                                      const char *const paths[2],
                                                      const struct notices *notices, FILE *out);
