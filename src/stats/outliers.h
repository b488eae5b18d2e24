#pragma once

#include "base/error.h"

/*
 * Counts the values that lie further from the median than ten median absolute deviations, a tenth
 * of the median and ten steps, which is the least amount by which two values can differ.
 */
MUST_CHECK struct pmukit_error *outliers_count(const double *values, size_t count, double step,
                                               size_t *outliers);
