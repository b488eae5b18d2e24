/* How unevenly work is spread over the ranks of a job. */
#pragma once

#include <math.h>

/*
 * How far the maximum lies above the mean, as a share of the mean; NaN unless that is positive.
 * Equal values are in balance, also when they are 0 or their mean is rounded.
 */
static inline double imbalance_of(double minimum, double mean, double maximum)
{
	if (minimum == maximum)
		return 0;
	return mean > 0 ? fmax(maximum / mean - 1, 0) : NAN;
}
